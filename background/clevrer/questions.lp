% The meaning of CLEVRER's questions. hyster_ilp/domains/clevrer/questions/grammar.lark turns their words into these terms.
%
% Each scene S comes with these. Times T are frames from its start, and moments M are hundredths of a frame.
%   listed(S,V,Color,Material,Shape)        objects are numbered apart across scenes. What is unknown is `any`
%   never_seen(V)                           the tracks have no sample of V
%   detected(S,E,T,M)                       the rules derive E at the sample T, and M estimates when it happens
%   holds(F,From,To), end(S,T)
%   query(Q,S,Query), choice(Q,C,Description)
% The result is answer(Q,A), where a choice's Q is (Q,C), or else problem(Q,Problem).
% roll_outs.lp adds what will or would happen, and abduction.lp chooses what is assumed(S,Repair).

% ---- What is taken to be so

listed(S,V) :- listed(S,V,_,_,_).
attribute(V,color,Color; V,material,Material; V,shape,Shape) :- listed(_,V,Color,Material,Shape).
object(S,V) :- listed(S,V), not never_seen(V), not assumed(S,ghost(V)).
object(S,V) :- assumed(S,hidden(V)).
occurs(S,E,T,M) :- detected(S,E,T,M), not assumed(S,spurious(E)).
occurs(S,E,T,M) :- assumed(S,missed(E,T,M)).

% ---- The parts of each query

% Each kind of part has a predicate of its own, since clingo tries every atom of a predicate against every pattern.
subject(Q,S,Set) :- query(Q,S,(exists(Set); count(Set); which(_,_,Set); among(Set); not_among(Set))).
timed(Q,S,When) :- subject(Q,S,(objects(_,_,When); those(_,_,When); partners(_,_,When); collisions(When))).
refers(Q,S,D) :- subject(Q,S,(partners(_,D,_); without(D); causes(D))).
refers(Q,S,Event) :- timed(Q,S,(at(Event); before(Event); after(Event))).
refers(Q,S,D) :- refers(Q,S,(entry(D); exit(D); collision(D,_); collision(_,D))).

% The same for all the questions about a scene. A description is definite if it comes with "the".
asked(S,Set) :- subject(_,S,Set).
period(S,When) :- timed(_,S,When).
definite(S,D) :- refers(_,S,D).
described(S,D) :- definite(S,D).
described(S,D) :- asked(S,(objects(_,D,_); those(_,D,_); partners(D,_,_))).
described(S,D) :- query(Q,S,_), choice(Q,_,D).
described(S,D) :- described(S,(presence(D); entry(D); exit(D); collision(D,_); collision(_,D))).

% ---- Descriptions of objects and events

happens(E,M) :- occurs(_,E,_,M).
involves(entry(V),V) :- happens(entry(V),_).
involves(exit(V),V) :- happens(exit(V),_).
involves(collision(A,B),(A; B)) :- happens(collision(A,B),_).

attribute(V,Name,any) :- listed(_,V), Name = (color; material; shape).
fits(S,thing(Color,Material,Shape),V) :- described(S,thing(Color,Material,Shape)), listed(S,V),
    attribute(V,color,Color), attribute(V,material,Material), attribute(V,shape,Shape).
fits(S,presence(D),object(V)) :- described(S,presence(D)), fits(S,D,V).
fits(S,entry(D),entry(V)) :- described(S,entry(D)), fits(S,D,V).
fits(S,exit(D),exit(V)) :- described(S,exit(D)), fits(S,D,V).
fits(S,collision(D1,D2),collision(A,B)) :- described(S,collision(D1,D2)), fits(S,D1,A), fits(S,D2,B), A < B.
fits(S,collision(D1,D2),collision(B,A)) :- described(S,collision(D1,D2)), fits(S,D1,A), fits(S,D2,B), B < A.

means(S,D,V) :- definite(S,D), fits(S,D,V), object(S,V).
means(S,Event,E) :- definite(S,Event), fits(S,Event,E), happens(E,_).
first(S,Event,E,T,M) :- means(S,Event,E), occurs(S,E,T,M), M <= Other : happens(E,Other).

% ---- Time. An entry is asked about at the frame after it, when its object is first seen.

seen_at(S,entry(D),M/100+1) :- first(S,entry(D),_,_,M).
seen_at(S,Event,M/100) :- first(S,Event,E,_,M), not first(S,Event,entry(_),_,_).

frames(S,ever,0,End) :- period(S,ever), end(S,End).
frames(S,begins,0,0) :- period(S,begins).
frames(S,ends,End,End) :- period(S,ends), end(S,End).
frames(S,at(Event),T,T) :- period(S,at(Event)), seen_at(S,Event,T).
frames(S,before(Event),0,T-1) :- period(S,before(Event)), seen_at(S,Event,T), T > 0.
frames(S,after(Event),T+1,End) :- period(S,after(Event)), seen_at(S,Event,T), end(S,End), T < End.

watched(S,When,V) :- asked(S,objects(_,D,When)), fits(S,D,V), object(S,V).
observed(S,When,F) :- watched(S,When,V), frames(S,When,Low,High), F = (present(V); moving(V)), holds(F,From,To),
    From <= High, Low <= To.
sometime(S,When,F) :- observed(S,When,F), not assumed(S,fails(F)).
sometime(S,When,F) :- frames(S,When,_,_), assumed(S,holds(F)).
sometime(S,When,moving(V)) :- frames(S,When,_,_), assumed(S,holds(present(V))).

timely(S,ever,E,M) :- period(S,ever), occurs(S,E,_,M).
timely(S,When,E,M) :- frames(S,When,T,T), When = (begins; ends), occurs(S,E,T,M).
timely(S,at(Event),E,M) :- period(S,at(Event)), first(S,Event,_,T,_), occurs(S,E,T,M).
timely(S,before(Event),E,M) :- period(S,before(Event)), first(S,Event,_,_,Then), occurs(S,E,_,M), M < Then.
timely(S,after(Event),E,M) :- period(S,after(Event)), first(S,Event,_,_,Then), occurs(S,E,_,M), M > Then.

% ---- Sets: member(S,Set,X,M), with the moment M by which "first" and "last" go

state(S,When,present,V) :- sometime(S,When,present(V)).
state(S,When,moving,V) :- sometime(S,When,present(V)), sometime(S,When,moving(V)).
state(S,When,stationary,V) :- sometime(S,When,present(V)), not sometime(S,When,moving(V)).

member(S,objects(State,D,When),V,0) :- asked(S,objects(State,D,When)), fits(S,D,V), state(S,When,State,V).
member(S,those(enter,D,When),V,M) :- asked(S,those(enter,D,When)), fits(S,D,V), timely(S,When,entry(V),M).
member(S,those(exit,D,When),V,M) :- asked(S,those(exit,D,When)), fits(S,D,V), timely(S,When,exit(V),M).
member(S,collisions(When),event(collision(A,B),M),M) :- asked(S,collisions(When)), timely(S,When,collision(A,B),M).
member(S,partners(D,Other,When),V,M) :- asked(S,partners(D,Other,When)), means(S,Other,W), fits(S,D,V),
    timely(S,When,(collision(V,W); collision(W,V)),M).

explain(event(E,M)) :- asked(S,causes(Event)), first(S,Event,E,_,M).
member(S,causes(Event),object(V),0) :- asked(S,causes(Event)), first(S,Event,E,_,M), cause(object(V),event(E,M)).
member(S,causes(Event),Cause,Then) :- asked(S,causes(Event)), first(S,Event,E,_,M), cause(event(Cause,Then),event(E,M)).

% ---- Answers

place(first,0; second,1; third,2; fourth,3; fifth,4).
ranked(S,Place,Set) :- query(_,S,which(_,Place,Set)).
picked(S,only,Set,V) :- ranked(S,only,Set), member(S,Set,V,_).
picked(S,last,Set,V) :- ranked(S,last,Set), member(S,Set,V,M), M >= Other : member(S,Set,_,Other).
picked(S,Place,Set,V) :- ranked(S,Place,Set), place(Place,N), member(S,Set,V,M),
    N = #count { W : member(S,Set,W,Earlier), Earlier < M }.

result(Q,yes) :- query(Q,S,exists(Set)), member(S,Set,_,_).
result(Q,no) :- query(Q,S,exists(Set)), not member(S,Set,_,_).
result(Q,N) :- query(Q,S,count(Set)), N = #count { X : member(S,Set,X,_) }.
result(Q,Value) :- query(Q,S,which(Name,Place,Set)), picked(S,Place,Set,V), attribute(V,Name,Value), Value != any.

found(Q,C) :- query(Q,S,(among(Set); not_among(Set))), choice(Q,C,Description), fits(S,Description,X),
    member(S,Set,X,_), not passed_over(Q,X).
verdict(Q,C,correct) :- query(Q,_,among(_)), found(Q,C).
verdict(Q,C,correct) :- query(Q,_,not_among(_)), choice(Q,C,_), not found(Q,C).
verdict(Q,C,wrong) :- choice(Q,C,_), not verdict(Q,C,correct).

answer(Q,A) :- result(Q,A), not problem(Q,_).
answer((Q,C),A) :- verdict(Q,C,A), not problem(Q,_).
answer(Q,listed(M,X)) :- query(Q,S,among(Set)), not choice(Q,_,_), member(S,Set,X,M), not problem(Q,_).

% ---- What a question takes for granted

problem(Q,missing(D)) :- refers(Q,S,D), not means(S,D,_).
problem(Q,ambiguous(D)) :- refers(Q,S,D), means(S,D,X), means(S,D,Y), X < Y.
problem(Q,nothing_fits) :- query(Q,_,which(_,_,_)), not result(Q,_).
problem(Q,several_fit) :- result(Q,A), result(Q,B), A < B.
fitting(Q,V) :- problem(Q,several_fit), query(Q,S,which(_,Place,Set)), picked(S,Place,Set,V).

% With the option choices, so does each event that is offered as a cause.
unmet(Q,C) :- option(choices), query(Q,S,(among(causes(_)); not_among(causes(_)))), choice(Q,C,Event),
    not means(S,Event,_), not choice(Q,C,presence(_)).
definite(S,Event) :- option(choices), query(Q,S,_), choice(Q,_,Event).

#show answer/2.
#show problem/2.
#show fitting/2.
#show unmet/2.
