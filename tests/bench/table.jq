# From every round's records to a table in Markdown.
def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def short: if . == 0 then 0 else pow(10; [2 - (fabs | log10 | floor), 0] | max) as $scale | . * $scale | round / $scale end;

def line:
    (map(.figure) | median) as $figure | .[0] as $first |
    [$first.title,
     "\($figure | short) (\(map(.figure) | min | short) - \(map(.figure) | max | short))",
     if $first.goal == null then "" else "\($first.goal)\(if $figure > $first.goal then " MISSED" else "" end)" end,
     ([range($first.parts | length) as $part |
         $first.parts[$part][0] + " " + (map(.parts[$part][1]) | median | short | tostring)] | join(", ")),
     $first.traps];

[["measure", "figure", "goal", "from", "traps: emulated/stepped/return"]] +
    (to_entries | group_by(.value.title) | sort_by(.[0].key) | map(map(.value) | line)) |
(transpose | map(map(length) | max)) as $widths |
.[:1] + [$widths | map("-" * .)] + .[1:] | .[] |
"| " + ([., $widths] | transpose | map((.[0] + " " * .[1])[:.[1]]) | join(" | ")) + " |"
