% A second bound on one value says nothing new.
prune((_ :- Body)) :-
    comma_list(Body, Goals), append(Earlier, [Last], Goals), Last =.. Parts, append(Value, [Bound], Parts),
    integer(Bound), member(Goal, Earlier), Goal =.. Others, append(Same, [_], Others), Same == Value.
% Each example that Aleph cannot generalise costs a whole search. After a few, run.pl takes the theory as it stands.
% With no bottom clause every such search would be the same, so one is enough.
prune((_ :- Body)) :-
    Body \= (_, _),
    aggregate_all(count, ('$aleph_global'(theory, theory(_, _, Clause, _, _)), ground(Clause)), Memorised),
    ( is_set(construct_bottom, false) -> Memorised >= 1 ; Memorised >= 10 ),
    throw(enough_memorised).

is_set(Name, Value) :- '$aleph_global'(Name, set(Name, Value)).

on_offer(Name, Bound) :- ( var(Bound) -> bounds(Name, All), member(Bound, All) ; true ).

% ---- Different variables are different objects, so one that a condition brings in is none that the proof has met.

:- dynamic own_object/1, bounds/2, symmetric_pair/2, kind_of_object/1.
:- discontiguous bounds/2, symmetric_pair/2, kind_of_object/1.
:- nb_setval(brought_in, []).
all_new([]) :- !.
all_new(_) :- is_set(stage, saturation), !.
all_new([Object|Rest]) :-
    \+ own_object(Object), b_getval(brought_in, Met), \+ memberchk(Object, Met),
    b_setval(brought_in, [Object|Met]), all_new(Rest).

% ---- With refine=user, a clause grows by any one literal that the modes allow, and of each length only the best
% few grow further.
% A bottom clause has a literal for each choice of objects in view, and most of its subsets are one clause renamed.

:- dynamic met_clause/1, covered/3, best_gain/1, refined/1.
refine(Start, Head) :-
    memberchk(Start, [false, aleph_false]), !,
    maplist(retractall, [met_clause(_), covered(_, _, _), best_gain(_), refined(_)]),
    '$aleph_global'(modeh, modeh(_, Mode)), functor(Mode, Name, Arity), functor(Head, Name, Arity).
refine(Clause, (Head :- Body)) :-
    clause_goals(Clause, Head, Goals),
    is_set(clauselength, Longest), length([Head|Goals], Length), Length < Longest,
    beam(Width), aggregate_all(count, refined(Length), Refined), Refined < Width,
    is_promising(Head, Goals), assertz(refined(Length)),
    '$aleph_global'(modeh, modeh(_, HeadMode)), findall(Place, arg(Place, HeadMode, +time), Places),
    maplist(argument_of(Head), Places, Times),
    term_variables(Times-Head-Goals, Variables), append(Times, Objects, Variables),
    brought_in(Head, Goals, Others), length(Others, Count), is_set(newvars, Most), Room is Most - Count,
    '$aleph_global'(modeb, modeb(_, Mode)), Mode =.. [Name|Kinds],
    filled(Kinds, Name, Times, Objects, Room, Arguments), Goal =.. [Name|Arguments],
    \+ ( member(Old, Goals), Old == Goal ),
    brought_in(Head-Goals, Goal, New), of_one_kind(New, Times, Kinded), \+ Kinded == [Goal],
    append(Goals, [Goal|Kinded], Longer), length(Longer, Conditions), Conditions < Longest,
    clause_key(Head, Longer, Key), \+ met_clause(Key), assertz(met_clause(Key)),
    comma_list(Body, Longer).

% A relation often tells nothing until its objects are of some kind, such as people. So both can come in one step.
of_one_kind(_, _, []).
of_one_kind([Object|Objects], [Now|_], Goals) :- kind_of_object(Name), maplist(of_kind(Name, Now), [Object|Objects], Goals).
of_kind(Name, Time, Object, Goal) :- Goal =.. [Name, Object, Time].

argument_of(Term, Place, Argument) :- arg(Place, Term, Argument).
clause_goals((Head :- true), Head, []) :- !.
clause_goals((Head :- Body), Head, Goals) :- !, comma_list(Body, Goals).
clause_goals(Head, Head, []).
brought_in(Head, Goals, Others) :- term_variables(Head, Own), term_variables(Head-Goals, All), append(Own, Others, All).

filled([], _, _, _, _, []).
filled([Kind|Kinds], Name, Times, Objects, Room, [Argument|Arguments]) :-
    (   Kind = +time, member(Argument, Times), Left = Objects, Spare = Room
    ;   Kind =.. [#, bound], on_offer(Name, Argument), Left = Objects, Spare = Room
    ;   memberchk(Kind, [+object, -object]), select(Argument, Objects, Left), Spare = Room
    ;   Kind = -object, Room > 0, Left = Objects, Spare is Room - 1
    ),
    filled(Kinds, Name, Times, Left, Spare, Arguments).

% The same for every order of a clause's literals, and for every naming of its variables.
clause_key(Head, Goals, Key) :-
    brought_in(Head, Goals, Others),
    findall(Sorted, ( permutation(Others, Order), numbervars(Head-Order, 0, _),
                      maplist(in_order, Goals, Ordered), msort(Ordered, Sorted) ), Namings),
    min_member(Least, Namings), variant_sha1(Least, Key).
in_order(Goal, Ordered) :-
    Goal =.. [Name|Arguments], symmetric_pair(Name, Before), length(Start, Before),
    append(Start, [A, B|End], Arguments), B @< A, !, append(Start, [B, A|End], Exchanged), Ordered =.. [Name|Exchanged].
in_order(Goal, Goal).

% Aleph's own bounds do not apply to refine=user. With evalfn=user, these take their place: a clause is left as it is
% if no longer one could beat the best, or if its last literal neither ruled out a negative nor brought in an object.
is_promising(Head, Goals) :-
    clause_key(Head, Goals, Key), covered(Key, Positives, Negatives), append(Shorter, [_], Goals), !,
    length([Head|Goals], Length), \+ ( best_gain(Best), Positives - Length - 1 =< Best ),
    \+ ( clause_key(Head, Shorter, Parent), covered(Parent, _, Negatives),
         brought_in(Head, Shorter, Before), brought_in(Head, Goals, After), Before == After ).
is_promising(_, _).

cost(Clause, [Positives, Negatives, Length|_], Cost) :-
    worth(Positives, Negatives, Worth), Cost is Length - Worth,
    ( is_set(refine, user) -> note_cover(Clause, Positives, Negatives, Cost) ; true ).

note_cover(Clause, Positives, Negatives, Cost) :-
    clause_goals(Clause, Head, Goals), clause_key(Head, Goals, Key), assertz(covered(Key, Positives, Negatives)),
    is_set(noise, Noise), is_set(minpos, Fewest), is_set(minacc, Accuracy), Gain is -Cost,
    (   Negatives =< Noise, Positives >= Fewest, Positives >= Accuracy * (Positives + Negatives),
        \+ ( best_gain(Best), Best >= Gain )
    ->  retractall(best_gain(_)), assertz(best_gain(Gain))
    ;   true
    ).
