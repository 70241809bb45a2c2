# mode_declarations/symmetry.pl.
file: symmetry
