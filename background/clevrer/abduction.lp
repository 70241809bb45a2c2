% The cheapest repair of perception under which a question makes sense. It runs with questions.lp, on a copy of the
% scene for each question, so that no question's repair is seen by another.
%
% A cost is ten times the negative logarithm of a probability. The input is:
%   near_miss(S,Repair,Cost)    missed(E,T,M), spurious(E), ghost(V) or hidden(V)
%   pace(V,From,To,Speed)       in hundredths, between two frames
%   number(S,Repair,N)          for those, and for holds(F) and fails(F), which are about the time that is asked about

#const brisk = 10.    % the speed that divides moving from stationary
#const slack = 6.     % frames by which a change of state may be mistimed

% ---- A state is in doubt if the speed is close to the threshold, or the time close to a change.

time(S,Low,High) :- asked(S,objects(_,_,When)), frames(S,When,Low,High).
speed(S,V,Speed) :- time(S,Low,High), pace(V,From,To,Speed), listed(S,V), From <= High, Low <= To.
faster(S,V,Speed) :- speed(S,V,Speed), speed(S,V,More), More > Speed.
top_speed(S,V,Speed) :- speed(S,V,Speed), not faster(S,V,Speed).
near_miss(S,holds(moving(V)),10 + 3*(brisk-Speed)) :- top_speed(S,V,Speed), 2 < Speed < brisk.
near_miss(S,holds(moving(V)),10) :- speed(S,V,Speed), Speed >= brisk.

% Clear motion is not assumed away to leave one moving object. There is more leeway to find a stationary one.
near_miss(S,fails(moving(V)),10 + Speed) :- top_speed(S,V,Speed), Speed < 3*brisk.
near_miss(S,fails(moving(V)),10 + Speed) :- top_speed(S,V,Speed), Speed < 5*brisk, asked(S,objects(stationary,_,_)).

change(S,F,T) :- listed(S,V), F = (present(V); moving(V)), holds(F,From,To), T = (From; To), end(S,End), 0 < T < End.
doubt(S,present(V),|T-Now|) :- change(S,present(V),T), time(S,Now,Now).
doubt(S,moving(V),|T-Now|) :- change(S,moving(V),T), time(S,Now,Now), not change(S,present(V),T).
near_miss(S,(holds(F); fails(F)),10 + 4*Frames) :- doubt(S,F,Frames), Frames <= slack.

% An object is in view at its own entry or exit.
:- assumed(S,fails(present(V))), period(S,at((entry(D); exit(D)))), means(S,D,V).

% ---- The choice

{ assumed(S,Repair) : near_miss(S,Repair,_), number(S,Repair,_) } 3 :- query(_,S,_).
cheaper(S,Repair,Cost) :- near_miss(S,Repair,Cost), near_miss(S,Repair,Less), Less < Cost.

% Scenes are independent, and with priorities of their own the solver settles them one at a time.
:~ problem(Q,_), query(Q,S,_). [1000@4*S+3,Q]
:~ unmet(Q,C), query(Q,S,_). [200@4*S+3,Q,C]
:~ assumed(S,Repair), near_miss(S,Repair,Cost), not cheaper(S,Repair,Cost). [Cost@4*S+3,Repair]

% Ties: no two sets of up to three numbers have the same sums of their first three powers.
:~ assumed(S,Repair), number(S,Repair,N), Power = 1..3. [N**Power@4*S+3-Power,Repair]

#show assumed/2.
