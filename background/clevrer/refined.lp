% HySTER-2, with the rules updated that most of its errors come from. This is not in the paper.
% The thresholds are in 3d/ and 2d/.

% Rule 14
happens(exit(V),T) :- on_camera(V,T), not on_camera(V,T+1), time(T+1).

% Rule 18. At the end of the video there is no second sample to wait for.
happens(entry(V),T-1) :- on_camera(V,T), on_camera(V,T+1), time(T-1), not on_camera(V,T-1).
happens(entry(V),T-1) :- on_camera(V,T), not time(T+1), time(T-1), not on_camera(V,T-1).

% Rules 19 and 16, likewise.
happens(move(V),T) :- speed(V,T,S1), S1 > stirring, speed(V,T+1,S2), S2 > stirring, not holdsAt(moving(V),T).
happens(move(V),T) :- speed(V,T,S), S > starting, not time(T+2), not holdsAt(moving(V),T).
happens(stop(V),T) :- speed(V,T,S), S <= resting, holdsAt(moving(V),T).
initially(moving(V)) :- speed(V,0,S1), S1 > stirring, speed(V,1,S2), S2 > stirring.

% In place of Rule 17. Most contacts fall between two samples: either the paths there would touch,
% or the two come close and each is pushed away.
meet(A,B,T) :- hidden_approach(A,B,T,H), H <= contact, time(T-1), on_camera(A,T+1), on_camera(B,T+1).
meet(A,B,T) :- closest_approach(A,B,T,C), C <= close, mutual_push(A,B,T,P), P >= jolt.

% A contact shows at the samples on both sides of it. Wait for the second if that is the nearer.
too_soon(A,B,T) :- imminent_approach(A,B,T,I), I > near, meet(A,B,T+1).
touch(A,B,T) :- meet(A,B,T), not too_soon(A,B,T), A < B.
happens(collision(A,B),T) :- touch(A,B,T), not holdsAt(collided(A,B),T).

% In a clip of up to 40 steps, as CLEVRER's are, a second touch is nearly always the tracker's jitter. In a longer
% recording it is a new collision, if two seconds have gone by without one or the two have parted since.
happens(collision(A,B),T) :- touch(A,B,T), time(40), not sometime(touch(A,B),-10,-1,T).
happens(collision(A,B),T) :- touch(A,B,T), time(40), not sometime(touch(A,B),-2,-1,T),
                             distance(A,B,T-2,D), D > close, mutual_push(A,B,T,P), P >= jolt.
