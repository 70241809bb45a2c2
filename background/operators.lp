% The operators over time. These rules define them, and the engine computes the same by their names.
%
% Each use of an operator in a rule file adds a rule that says when its condition holds. For
%     sometime(below(distance(A,B),500),-4,0,T)
% that rule is
%     _holds(sometime(below(distance(A,B),500),-4,0),T) :- distance(A,B,T,D), D < 500, time(T).
% Likewise there are _ends(Use,T) for a bout, _measured(Use,Value,T) for a peak, _earned(Use,Line,Points,T) for points,
% and _happened(Kind,Event,T) for next and last. `hyster facts` prints them.

% Window: the steps from T+From to T+To. No condition holds outside the scene.
sometime(C,From,To,T) :- _holds(sometime(C,From,To),U), T = U-To..U-From, time(T).

always(C,From,To,T) :- _holds(always(C,From,To),U), T = U-From, time(T), not _lapses(always(C,From,To),T).
_lapses(always(C,From,To),T) :- _holds(always(C,From,To),U), T = U-From, V = U..T+To, not _holds(always(C,From,To),V).

% The share is in thousandths.
for_share(C,Share,From,To,T) :- _holds(for_share(C,Share,From,To),U), T = U-To..U-From, time(T),
    #count { V : _holds(for_share(C,Share,From,To),V), V = T+From..T+To } >= (Share*(To-From+1) + 999) / 1000.

% Next, last: U is the first time after T, or the last before it, when any event with E's name happens. E is one of them.
_occurs(Kind,U) :- _happened(Kind,_,U).
_next(Kind,U-1,U) :- _occurs(Kind,U), time(U-1).
_next(Kind,T-1,U) :- _next(Kind,T,U), not _occurs(Kind,T), time(T-1).
_last(Kind,U+1,U) :- _occurs(Kind,U), time(U+1).
_last(Kind,T+1,U) :- _last(Kind,T,U), not _occurs(Kind,T), time(T+1).
next_event(E,T,U) :- _next(Kind,T,U), _happened(Kind,E,U).
last_event(E,T,U) :- _last(Kind,T,U), _happened(Kind,E,U).

% Peak: of the times within Reach at which C holds, T is where Q is greatest, or least. The earlier wins a tie.
peak(Q,C,Reach,T) :- _measured(peak(Q,C,Reach),V,T), not _beaten(peak(Q,C,Reach),V,T).
trough(Q,C,Reach,T) :- _measured(trough(Q,C,Reach),V,T), not _beaten(trough(Q,C,Reach),V,T).
_beaten(peak(Q,C,Reach),V,T) :- _measured(peak(Q,C,Reach),V,T), U = T-Reach..T+Reach,
                                _measured(peak(Q,C,Reach),W,U), (W,-U) > (V,-T).
_beaten(trough(Q,C,Reach),V,T) :- _measured(trough(Q,C,Reach),V,T), U = T-Reach..T+Reach,
                                  _measured(trough(Q,C,Reach),W,U), (W,U) < (V,T).

% Bout: it is on from a time when Start holds, until End holds or an object leaves. End wins a tie.
% Then gaps of up to Gap steps are bridged, and then what is shorter than Least steps is dropped.
_on(bout(S,E,Least,Gap),T) :- _holds(bout(S,E,Least,Gap),T), not _ends(bout(S,E,Least,Gap),T).
_on(Bout,T+1) :- _on(Bout,T), not _ends(Bout,T+1), time(T+1).
_bridged(Bout,T) :- _on(Bout,T).
_bridged(bout(S,E,Least,Gap),T..U) :- _on(bout(S,E,Least,Gap),T), U = T+2..T+Gap+1, _on(bout(S,E,Least,Gap),U).
_breaks(bout(S,E,Least,Gap),T) :- _bridged(bout(S,E,Least,Gap),T), U = T..T+Least-1, not _bridged(bout(S,E,Least,Gap),U).
bout(S,E,Least,Gap,U) :- _bridged(bout(S,E,Least,Gap),T), not _breaks(bout(S,E,Least,Gap),T), U = (T;T..T+Least-1).

% Points: the sum of the lines that a scorecard earns, averaged over the steps of the window that are in the scene.
% It is in thousandths, and has a value wherever some line is earned in the window.
_scored(points(Card,From,To),T) :- _earned(points(Card,From,To),_,_,U), T = U-To..U-From, time(T).
points(Card,From,To,T,1000*Sum/Steps) :- _scored(points(Card,From,To),T),
    Sum = #sum { P,Line,U : _earned(points(Card,From,To),Line,P,U), U = T+From..T+To },
    Steps = #count { U : time(U), U = T+From..T+To }.

% The state of a fluent or a lasting event, with the effects of this very step. holdsAt has them one step later.
during(F,T) :- _holds(during(F),T).
