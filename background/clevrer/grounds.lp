% What an answer rests on, for a person who asks why. It runs with questions.lp and roll_outs.lp.

% The events that a question names, and those that put something in one of its sets.
behind(Q,E,T) :- refers(Q,S,Event), first(S,Event,E,T,_).
behind(Q,entry(V),T) :- subject(Q,S,Set), Set = those(enter,_,_), member(S,Set,V,M), occurs(S,entry(V),T,M).
behind(Q,exit(V),T) :- subject(Q,S,Set), Set = those(exit,_,_), member(S,Set,V,M), occurs(S,exit(V),T,M).
behind(Q,E,T) :- subject(Q,S,Set), Set = collisions(_), member(S,Set,event(E,M),M), occurs(S,E,T,M).
behind(Q,E,T) :- subject(Q,S,Set), Set = partners(_,Other,_), member(S,Set,V,M), means(S,Other,W),
    E = (collision(V,W); collision(W,V)), occurs(S,E,T,M).
behind(Q,E,T) :- subject(Q,S,Set), Set = causes(_), member(S,Set,E,M), occurs(S,E,T,M).

grounds(Q,event(M,E,T,observed)) :- behind(Q,E,T), query(Q,S,_), occurs(S,E,T,M), detected(S,E,T,M).
grounds(Q,event(M,E,T,assumed)) :- behind(Q,E,T), query(Q,S,_), occurs(S,E,T,M), not detected(S,E,T,M).

% The state of each object that fits a description, whether or not it is the state that is asked for.
looked_at(Q,S,When,V,State) :- subject(Q,S,objects(State,D,When)), fits(S,D,V), object(S,V).
has(Q,When,V,present) :- looked_at(Q,S,When,V,present), state(S,When,present,V).
has(Q,When,V,absent) :- looked_at(Q,S,When,V,_), not state(S,When,present,V).
has(Q,When,V,State) :- looked_at(Q,S,When,V,Asked), Asked != present, state(S,When,State,V), State != present.
repaired(S,V) :- assumed(S,(holds(F); fails(F))), F = (present(V); moving(V)).
status(S,V,assumed) :- repaired(S,V).
status(S,V,observed) :- object(S,V), not repaired(S,V).
grounds(Q,state(V,State,Low,High,Status)) :- has(Q,When,V,State), query(Q,S,_), frames(S,When,Low,High),
    status(S,V,Status).

% The causal chain, without the links that Rule 12 gives.
in_chain(Q,event(E,M)) :- subject(Q,S,causes(_)), behind(Q,E,T), occurs(S,E,T,M).
grounds(Q,link(X,Z)) :- in_chain(Q,X), in_chain(Q,Z), cause(X,Z), not cause(Y,Z) : cause(X,Y).

% Each choice that is offered as a cause.
offer(Q,S,Set,C,X) :- subject(Q,S,Set), Set = causes(_), choice(Q,C,Offered), fits(S,Offered,X).
exists(S,object(V)) :- object(S,V).
exists(S,E) :- occurs(S,E,_,_).
grounds(Q,offered(C,X,cause)) :- offer(Q,S,Set,C,X), member(S,Set,X,_).
grounds(Q,offered(C,X,apart)) :- offer(Q,S,Set,C,X), exists(S,X), not member(S,Set,X,_).
grounds(Q,offered(C,X,undetected)) :- offer(Q,S,_,C,X), not exists(S,Y) : offer(Q,S,_,C,Y).

% What will or would happen, as the first roll-out to have it went. With choices, only what they name.
concerns(Q,S,W,E) :- subject(Q,S,Set), world(S,Set,W), member(S,Set,E,_), not choice(Q,_,_).
concerns(Q,S,W,E) :- subject(Q,S,Set), world(S,Set,W), choice(Q,_,Offered), fits(S,Offered,E).
witness(Q,E,T,First,Percent) :- concerns(Q,S,W,E), earliest(S,W,E,T), chance(S,W,E,Percent),
    First = #min { R : roll_out(S,W,R,_), outcome(R,E,T) }.
grounds(Q,foreseen(T,E,R,Percent,given)) :- witness(Q,E,T,R,Percent), given(R).
grounds(Q,foreseen(T,E,R,Percent,kept)) :- witness(Q,E,T,R,Percent), kept(R,E,T).
grounds(Q,foreseen(T,E,R,Percent,simulated)) :- witness(Q,E,T,R,Percent), not given(R), not kept(R,E,T).
grounds(Q,never(E)) :- concerns(Q,S,W,E), not possible(S,W,E).

#show grounds/2.
