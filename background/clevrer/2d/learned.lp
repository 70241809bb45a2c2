% Thresholds tuned for question accuracy.
% On 392 searched scenes: from 0.978 to 0.983.
% On 130 held-out scenes: from 0.992 to 0.985.

assumes(step,5).
assumes(leap,0).
assumes(space,"2d").
assumes(step_microseconds,200000).
assumes(bridge,2).
assumes(measure(least_imminent_approach_before),"least(imminent_approach(A,B), -1 step, 0 steps)").
assumes(measure(mean_push_around),"mean(push(A,B), -1 step, 1 step)").
assumes(symmetric(collision),true).
assumes(scale(speed),1000).
assumes(scale(hidden_approach),1000).
assumes(scale(mutual_push),1000).
assumes(typical,"width 500 speed 19 coordinate 480").

#const entry_gap = 2.  % steps
#const exit_gap = 2.  % steps
#const max_speed = 1700.  % 1.7
#const max_speed_2 = 647.
#const min_speed = 861.
#const min_speed_2 = 1530.  % 1.53
#const min_speed_3 = 6046.
#const min_mutual_push = 800.  % mutual_push(A,B) >= 0.8
#const max_hidden_approach = 50000.  % hidden_approach(A,B) < 50
#const min_mean_push_around = 900.  % mean_push_around(A,B) >= 0.9
#const collision_gap = 8.  % steps

initiates(collision(V1,V2),collided(V1,V2)) :- object(V1), object(V2).
initiates(entry(V),present(V)) :- object(V).
initiates(entry(V),moving(V)) :- object(V).
initiates(move(V),moving(V)) :- object(V).
terminates(stop(V),moving(V)) :- object(V).
terminates(exit(V),moving(V)) :- object(V).
terminates(exit(V),present(V)) :- object(V).
initiates(collision(V1,V2),collided(V2,V1)) :- object(V1), object(V2).
initially(present(V)) :- on_camera(V,0).
initially(moving(V)) :- during(motion(V),0).
happens(move(V),T) :- during(motion(V),T), not holdsAt(moving(V),T).
happens(stop(V),T) :- holdsAt(moving(V),T), on_camera(V,T+1), not during(motion(V),T).
last_time(T) :- time(T), not time(T+1).
entry_sign(A,T) :- on_camera(A,T), time(T-1), not on_camera(A,T-1), on_camera(A,T+1).
entry_sign(A,T) :- on_camera(A,T), time(T-1), not on_camera(A,T-1), last_time(T).

% It happens at a sign, unless there was one just before.
happens(entry(A),T-1) :- entry_sign(A,T), not sometime(entry_sign(A),-entry_gap,-1,T).
exit_sign(A,T) :- on_camera(A,T), on_camera(A,T-1), time(T+1), not on_camera(A,T+1).

% It happens at a sign, unless there was one just before.
happens(exit(A),T) :- exit_sign(A,T), not sometime(exit_sign(A),-exit_gap,-1,T).
happens(start(motion(A)),T) :-
    speed(A,T,Speed), Speed >= min_speed,
    speed(A,T+1,Speed2), Speed2 >= min_speed_2.
happens(start(motion(A)),T) :- speed(A,T,Speed), Speed >= min_speed_3.
happens(end(motion(A)),T) :-
    speed(A,T,Speed), Speed < max_speed,
    sometime(below(speed(A),max_speed_2),0,1,T).
collision_sign(A,B,T) :-
    mutual_push(A,B,T,MP), MP >= min_mutual_push,
    hidden_approach(A,B,T,HA), HA < max_hidden_approach,
    mean_push_around(A,B,T,MPA), MPA >= min_mean_push_around,
    A < B.

% Of signs that are close in time, it happens at the one with the least least_imminent_approach_before.
happens(collision(A,B),T) :-
    trough(least_imminent_approach_before(A,B),collision_sign(A,B),collision_gap,T).

% The scenes that these rules were learned or tuned on.
assumes(fitted_on,"10030 10032 10041 10054 10063 10086 10092 10100 10129 10135 10140 10143 10146 10156 10164 10174 10176 10180:10181 10219 10222 10230 10234 10242 10245 10321 10344 10371 10390 10413 10420 10439 10452 10460 10473 10495 10498 10502 10528 10546 10551 10553 10571 10582 10586 10610 10622 10635 10644 10646 10657 10677 10685 10690 10721 10729 10751 10754 10778 10783 10800 10815 10844 10847 10878 10892 10929 10931 10942 10955 10969 10979 10981 10983 10995 10998 11018 11032 11034 11081 11086:11087 11092 11123 11142 11166 11188 11261 11274 11284 11302 11341 11343 11349 11371 11376 11397:11399 11403 11414 11436 11464 11467 11477:11478 11514 11551 11587 11596 11605 11609 11622 11636 11641 11644 11676 11683 11699 11712 11734 11737 11743:11744 11748 11756 11829 11832 11834 11837 11849 11855 11865 11869 11893 11898 11916 11929 11933 11958 11960 11971:11972 11977 11994:11995 12013 12027 12031 12040 12053 12056 12066 12070 12077 12084 12108 12115 12123 12176:12178 12184 12190 12218 12247:12248 12252 12262 12289 12301 12311 12314 12348 12353 12359 12361 12380 12387 12406 12413 12420 12429 12438 12449 12469 12483:12485 12492 12504 12506 12514 12516 12518 12554 12588 12596 12600 12609 12611 12615 12627 12632 12634 12637 12674 12696 12713 12716 12722 12743:12744 12747 12802 12806 12816 12820 12844 12846 12851 12873 12894 12925 12961 12967 12980 12982 12986 12996 13001 13005 13012 13016 13020 13028 13030 13033 13042 13047 13062 13064 13071 13090 13106:13107 13116 13136 13142 13147 13150 13184 13203 13223 13226 13249 13265 13295 13304 13335 13344 13346 13349 13360:13361 13391 13396 13401 13405:13406 13422 13429 13431 13446 13463 13473 13493 13505 13518 13525 13527 13534 13547 13566 13592 13595 13605 13615 13629 13651:13652 13674 13677 13709 13740 13748 13755 13760 13765 13774 13783 13790:13791 13795 13802 13829 13835 13853 13903:13904 13910 13922:13923 13944 13963 13967 13990 14007 14014 14018 14028 14056 14086:14087 14090 14099 14101 14111 14131:14132 14138 14165 14188 14212 14252 14262 14273 14294 14319 14328 14343 14360 14368 14376:14377 14387 14400 14412 14426 14433 14462 14499:14500 14502 14506 14510 14515 14518 14551 14575 14587 14644 14652 14655 14661 14664 14667 14679 14691 14700 14704 14727 14739 14746 14762 14776 14784 14836 14840 14868:14869 14877 14884 14888 14890 14916 14956 14965 14985 14994 14997:14998 15000:17999 900000:901199").

% As in the other shipped sets, tracks that state no frame rate are taken to have CLEVRER's.
assumes(needs_rate,false).
