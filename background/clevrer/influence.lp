% What a roll-out must simulate. It runs with questions.lp and causality.lp, before there are any roll-outs.

wanted(S,future) :- asked(S,next).
wanted(S,without(V)) :- asked(S,without(D)), fits(S,D,V).

% A change to V before the moment M reaches W at the moment Then: V takes part in a collision at M which involves W,
% or which is responsible for one that does. Removing V is a change before every moment.
blow(S,event(collision(A,B),M)) :- wanted(S,without(_)), occurs(S,collision(A,B),_,M).
explain(Blow) :- blow(_,Blow).
reaches(V,M,W,M) :- blow(_,event(E,M)), involves(E,V), involves(E,W).
reaches(V,M,W,Then) :- blow(S,event(E,M)), blow(S,event(Later,Then)), cause(event(E,M),event(Later,Then)),
    involves(E,V), involves(Later,W).

#show wanted/2.
#show reaches/4.
