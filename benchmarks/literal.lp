% The baseline: HySTER-2 as the paper prints it, with only the repairs that it needs to run.
% Rule 9 compares the other way, and `initially` is given. Thresholds come from the command line.

number(stirring; resting; contact; jolt; other_jolt).
next_time(T,T+1) :- time(T), time(T+1).

holdsAt(F,0) :- initially(F).                                                  % 1
clipped(F,T) :- happens(E,T), terminates(E,F), time(T).                        % 2
holdsAt(F,T+1) :- happens(E,T), initiates(E,F), not clipped(F,T), time(T).     % 3
holdsAt(F,T+1) :- holdsAt(F,T), not clipped(F,T), time(T).                     % 4

displacement(D,V1,T1,T2) :- position(V1,X1,Y1,Z1,T1), position(V1,X2,Y2,Z2,T2),
    D = (X1-X2)**2 + (Y1-Y2)**2 + (Z1-Z2)**2, next_time(T1,T2).                % 5
disp_greater(D1,V1,T1,T2) :- displacement(D2,V1,T1,T2), D2 > D1, number(D1).   % 6
disp_smaller(D1,V1,T1,T2) :- displacement(D2,V1,T1,T2), D2 <= D1, number(D1).  % 7
euc_distance(D,V1,V2,T) :- position(V1,X1,Y1,Z1,T), position(V2,X2,Y2,Z2,T),
    (X1-X2)**2 + (Y1-Y2)**2 + (Z1-Z2)**2 <= D, number(D), V1 != V2.            % 8
velocity_change(D,V1,T2) :- displacement(D1,V1,T1,T2), displacement(D2,V1,T2,T3),
    D <= |D1-D2|, number(D).                                                   % 9

initiates(collision(V1,V2),collided(V1,V2)) :- object(V1), object(V2).
initiates(collision(V1,V2),collided(V2,V1)) :- object(V1), object(V2).
initiates(entry(V),present(V)) :- object(V).
initiates(entry(V),moving(V)) :- object(V).
initiates(move(V),moving(V)) :- object(V).
terminates(stop(V),moving(V)) :- object(V).
terminates(exit(V),moving(V)) :- object(V).
terminates(exit(V),present(V)) :- object(V).
initially(present(V)) :- on_camera(V,0).
initially(moving(V)) :- disp_greater(stirring,V,0,1), disp_greater(stirring,V,1,2).

happens(exit(V1),T1) :- on_camera(V1,T1), not on_camera(V1,T2), next_time(T1,T2).                       % 14
happens(stop(V1),T1) :- disp_smaller(resting,V1,T1,T2), next_time(T1,T2), holdsAt(moving(V1),T1).       % 16
happens(collision(V1,V2),T) :- euc_distance(contact,V1,V2,T), velocity_change(jolt,V1,T),
    velocity_change(other_jolt,V2,T), not holdsAt(collided(V1,V2),T).                                   % 17
happens(entry(V1),T1) :- not on_camera(V1,T1), on_camera(V1,T2), on_camera(V1,T3),
    next_time(T1,T2), next_time(T2,T3).                                                                 % 18
happens(move(V1),T1) :- disp_greater(stirring,V1,T1,T2), disp_greater(stirring,V1,T2,T3),
    next_time(T1,T2), next_time(T2,T3), not holdsAt(moving(V1),T1).                                     % 19

#show happens/2.
