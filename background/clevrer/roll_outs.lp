% What will happen, and what would have. It runs with questions.lp.
%
% The world W is future or without(V). Each roll-out R is one way in which it goes:
%   roll_out(S,W,R,Runs)     how many runs of the simulation went this way
%   foreseen(R,E,T)          the event rules derive E in it
%   given(R)                 it came with the tracks. Otherwise it is ours, and has these too:
%   diverges(R,V,M)          V keeps its observed path until the moment M, and is simulated from then on
%   touches(R,E)             the simulation had the collision E
%   glimpsed(V)              V's velocity is a guess

own(R,S) :- roll_out(S,_,R,_), not given(R).
passage(R,E,T) :- own(R,_), foreseen(R,E,T), E = (entry(V); exit(V)).

% What happened before the change reached its objects still happens.
kept(R,collision(A,B),T) :- own(R,S), occurs(S,collision(A,B),T,M), diverges(R,A,ThenA), diverges(R,B,ThenB),
    M < ThenA, M < ThenB.
kept(R,E,T) :- own(R,S), passage(R,E,T), occurs(S,E,T,_).

% After that the rules decide, but simulated objects that only pass close by do not collide.
simulated(R,E,T) :- foreseen(R,E,T), touches(R,E).
simulated(R,exit(V),T) :- passage(R,exit(V),T), not kept(R,exit(V),T).
simulated(R,E,T) :- own(R,S), passage(R,E,T), end(S,End), T >= End.

outcome(R,E,T) :- roll_out(_,without(_),R,_), kept(R,E,T).
outcome(R,E,T) :- roll_out(_,without(_),R,_), simulated(R,E,T).
outcome(R,E,T) :- roll_out(S,future,R,_), simulated(R,E,T), not occurs(S,E,_,_).
outcome(R,E,T) :- roll_out(_,without(_),R,_), given(R), foreseen(R,E,T).
outcome(R,E,T) :- roll_out(S,future,R,_), given(R), foreseen(R,E,T), end(S,End), T >= End, not occurs(S,E,T,_).

% ---- Weighing the roll-outs

world(S,next,future) :- asked(S,next).
world(S,without(D),without(V)) :- asked(S,without(D)), means(S,D,V).

possible(S,W,E) :- roll_out(S,W,R,_), outcome(R,E,_).
earliest(S,W,E,First) :- possible(S,W,E), First = #min { T : roll_out(S,W,R,_), outcome(R,E,T) }.
runs(S,W,All) :- roll_out(S,W,_,_), All = #sum { Runs,R : roll_out(S,W,R,Runs) }.
chance(S,W,E,100*Some/All) :- possible(S,W,E), runs(S,W,All),
    Some = #sum { Runs,R : roll_out(S,W,R,Runs), outcome(R,E,_) }.

member(S,Set,E,T) :- world(S,Set,W), chance(S,W,E,Percent), likely(Set,Least), Percent >= Least, earliest(S,W,E,T).

% The least share of the runs. Few pairs will collide next, so even a small share marks one out.
likely(next,15) :- asked(_,next).
likely(without(D),35) :- asked(_,without(D)).

% To offer choices of what happens next is to take for granted that something does. If no collision is likely, the
% likeliest is assumed. With the option choices, the likeliest of those that are offered is.
offers(Q,S) :- query(Q,S,among(next)), choice(Q,_,_).
candidate(Q,E,Percent) :- offers(Q,S), option(abduction), not option(choices), chance(S,future,E,Percent),
    E = collision(_,_).
candidate(Q,E,Percent) :- offers(Q,S), option(choices), choice(Q,_,Offered), fits(S,Offered,E),
    chance(S,future,E,Percent).
likeliest(Q,E) :- candidate(Q,E,Percent), Percent >= Other : candidate(Q,_,Other).
expected(Q,E) :- likeliest(Q,E), offers(Q,S), not member(S,next,E,_).
found(Q,C) :- expected(Q,E), offers(Q,S), choice(Q,C,Offered), fits(S,Offered,E).
passed_over(Q,E) :- option(choices), candidate(Q,E,_), not likeliest(Q,E).

problem(Q,no_roll_out(W)) :- subject(Q,S,Set), world(S,Set,W), not roll_out(S,W,_,_).

% ---- What an answer rests on

about(Q,S,W) :- subject(Q,S,Set), world(S,Set,W), roll_out(S,W,R,_), not given(R).
odds((Q,C),Percent) :- about(Q,S,W), choice(Q,C,Offered),
    Percent = #max { 0; Own : fits(S,Offered,E), chance(S,W,E,Own) }.
odds(Q,event(E,Percent)) :- about(Q,S,W), not choice(Q,_,_), chance(S,W,E,Percent).
simulates(Q,from(V,First/100)) :- about(Q,S,W), object(S,V), W != without(V),
    First = #min { M : roll_out(S,W,R,_), diverges(R,V,M) }.
guesses(Q,V) :- about(Q,S,W), object(S,V), glimpsed(V), W != without(V).

#show expected/2.
#show odds/2.
#show simulates/2.
#show guesses/2.
