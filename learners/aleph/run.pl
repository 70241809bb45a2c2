% Runs Aleph on task.b, task.f and task.n, and writes the theory to theory.lp.
%
%     swipl -g "run('path/to/aleph.pl')" -t halt run.pl
%
% Then hyster learn, with learner.theory=THIS_FOLDER, turns that theory into a rule file.
% With run(pack), Aleph is taken from SWI-Prolog's pack. The classic file and the module both work.

run(Source) :-
    aleph_file(Source, File),
    (   is_module(File)
    ->  use_module(File), load_as_one_file, Induce = induce(_)
    ;   consult(File), read_all(task), Induce = induce
    ),
    catch(Induce, enough_memorised, true),
    setup_call_cleanup(open('theory.lp', write, Out), write_theory(Out), close(Out)).

aleph_file(pack, File) :- !,
    attach_packs,  % an embedded Prolog does not do this by itself
    (   absolute_file_name(library(aleph), File, [file_type(prolog), access(read), file_errors(fail)])
    ->  true
    ;   throw(aleph_pack_missing)
    ).
aleph_file(File, File).

is_module(File) :-
    setup_call_cleanup(open(File, read, In), read_term(In, First, [syntax_errors(quiet)]), close(In)),
    First = (:- module(_, _)).

% The module reads one file, in which the examples cannot be included from others.
load_as_one_file :-
    maplist([Name, Text]>>read_file_to_string(Name, Text, []), ['task.b', 'task.f', 'task.n'], Parts),
    format(string(Task),
           ":- aleph.~nset(Name,Value) :- aleph_set(Name,Value).~n~s~n\c
            :- begin_in_pos.~n~s~n:- end_in_pos.~n:- begin_in_neg.~n~s~n:- end_in_neg.~n", Parts),
    setup_call_cleanup(open_string(Task, In), load_files(user:task, [stream(In)]), close(In)).

write_theory(Out) :-
    forall('$aleph_global'(theory, theory(_, _, Clause, _, _)),
           ( numbervars(Clause, 0, _), format(Out, '~W.~n', [Clause, [numbervars(true), quoted(true)]]) )).
