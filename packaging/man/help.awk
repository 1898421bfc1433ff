# Turns argp's help into roff. `part` is page, subsection, commands (their names alone), or settings
# for the table that `accd --settings` prints.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

function put(text) {
    if (part != "commands")
        print text
}

function heading(title) {
    put(part == "page" ? ".SH " toupper(title) : ".PP\n.I " title)
}

function end_example() {
    if (in_example)
        put(".EE\n.RE")
    in_example = 0
}

part == "settings" {
    if (NR == 1)
        put(".SH ENVIRONMENT")
    gsub(/`/, "")
    split($0, cell, / *\| */)
    put(".TP\n\\fB" cell[2] "\\fR, or \\fB" cell[3] "\\fR in accd.conf\n" escaped(cell[6]))
    if (cell[4] != "")
        put("The default is " escaped(cell[4]) ".")
    next
}

/^(Usage:|  or: ) / {
    if (NR == 1)
        put(part == "page" ? ".SH SYNOPSIS" : ".SS " escaped(command))
    put("\\fB" escaped(substr($0, 8)) "\\fR\n.br")
    stage = "usage"
    next
}

stage == "usage" {
    put(part == "page" ? ".SH DESCRIPTION" : ".PP")
    stage = "description"
}

stage == "description" && /^ +(-|[A-Z].*:$)/ {
    stage = "options"
}

stage == "options" && /^[^ ]/ {
    stage = "notes"
    needs_heading = part == "page"
}

/^$/ {
    end_example()
    starts_paragraph = 1
    next
}

stage == "options" && /^ [^ ]/ {
    sub(/^ /, "")
    sub(/:$/, "")
    heading($0)
    next
}

# The rest of a long option's entry.
stage == "options" && /^        / {
    sub(/^ +/, "")
    put(escaped($0))
    next
}

stage == "options" {
    sub(/^ +/, "")
    is_option = /^-/
    if (!is_option && part == "commands")
        print $1
    if (part == "subsection" && /^(-\?, --help|--usage|-V, --version) /)
        next
    if (is_option && part == "page" && !has_options++)
        heading("Options")
    gap = index($0, "  ")
    put(".TP\n\\fB" escaped(gap ? substr($0, 1, gap - 1) : $0) "\\fR")
    meaning = gap ? substr($0, gap) : ""
    if (sub(/^ +/, "", meaning))
        put(escaped(meaning))
    next
}

match($0, /^(Examples?|Exit status): */) {
    end_example()
    heading(substr($0, 1, index($0, ":") - 1))
    $0 = substr($0, RLENGTH + 1)
    needs_heading = starts_paragraph = 0
    if (part != "page")
        put(".br")
    if ($0 == "")
        next
}

{
    if (needs_heading)
        heading("Notes")
    else if (starts_paragraph)
        put(".PP")
    needs_heading = starts_paragraph = 0
    if (!sub(/^  /, ""))
        end_example()
    else if (!in_example++)
        put(".RS 2\n.EX")
    put(escaped($0))
}

END {
    end_example()
}
