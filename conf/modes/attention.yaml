# mode_declarations/attention.pl.
file: attention
