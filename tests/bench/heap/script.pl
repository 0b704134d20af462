# Builds and drops nested hashes of strings: `perl script.pl N_ROUNDS`.
use strict;
my $total = 0;
for my $round (1 .. $ARGV[0]) {
  my %people;
  $people{"person $_"} = { name => "someone $_", tags => [split /,/, "a$_,b,c"] } for 1 .. 5000;
  $total += length join ';', map { "$_=$people{$_}{name}" } sort keys %people;
}
exit($total == 0);
