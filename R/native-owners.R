# Finds which raw columns each processed column follows.

# How the `stages` turn `X` into `processed`, of which a model reads the columns at `source` as its
# `data`. A level is `X`, then the result of each stage, and last `data`.
# * `tables`: each level's table.
# * `links`: for each level after the first, its `new_link()` to the one before.
# * `owners`: for each level, the columns of `X` that each column may depend on.
# * `direct`: whether each column of `data` is a copy of its owner.
trace_stages <- function(stages, X, processed, data, source) {
  if (length(stages) > 0 && is_sparse(X)) {
    native_decline("its preprocessing takes sparse data")
  }
  tables <- try_quietly(stage_tables(stages, X))
  if (is.null(tables)) {
    native_decline("its preprocessing cannot be run step by step")
  }
  if (any(vapply(c(tables, list(processed)), nrow, 1L) != nrow(X))) {
    native_decline("its preprocessing drops rows")
  }
  if (!are_stages_independent(stages, tables)) {
    native_decline("its preprocessing of a row depends on the other rows")
  }
  last <- tables[[length(tables)]]
  links <- c(
    Map(stage_link, stages, tables[-length(tables)], tables[-1]),
    list(final_link(last, processed, data, source))
  )
  owners <- list(as.list(seq_len(ncol(X))))
  direct <- rep(TRUE, ncol(X))
  for (link in links) {
    owners <- c(owners, list(inherit_owners(link$sources, owners[[length(owners)]])))
    is_copy <- link$kinds == "copy"
    direct <- replace(is_copy, is_copy, direct[unlist(link$sources[is_copy])])
  }
  list(tables = c(tables, list(data)), links = links, owners = owners, direct = direct)
}

# For each column of a table, its `sources` in the table before, and its `kinds`: a "copy" of its
# source, "affine" in them, or "other".
new_link <- function(sources, kinds) {
  list(sources = unname(sources), kinds = rep_len(kinds, length(sources)))
}

# The owners of columns that are made from the `sources` among others, which have these `owners`.
inherit_owners <- function(sources, owners) {
  is_single <- lengths(sources) == 1
  sources[is_single] <- owners[unlist(sources[is_single])]
  if (sum(as.double(lengths(sources))) > 2^24) {
    native_decline("its preprocessing mixes too many columns")
  }
  mixed <- vctrs::vec_group_id(sources[!is_single])
  inherited <- lapply(sources[!is_single][!duplicated(mixed)], function(positions) {
    as.integer(unique(unlist(owners[positions])))
  })
  replace(sources, !is_single, inherited[mixed])
}

# The link from the result of the stages to the `data` of the model, which goes by name.
final_link <- function(last, processed, data, source) {
  if (identical(last, data) && identical(source, seq_len(ncol(data)))) {
    return(new_link(as.list(source), "copy"))
  }
  names <- column_names(last)
  wanted <- column_names(processed)
  found <- if (identical(names, wanted)) source else match_unique(wanted[source], names)
  sources <- replace(as.list(found), is.na(found), list(seq_along(names)))
  new_link(sources, ifelse(are_copies(last, data, found), "copy", "other"))
}

# As `match()`, but a name that is repeated matches nothing.
match_unique <- function(wanted, names) {
  match(wanted, replace(names, names %in% names[duplicated(names)], NA))
}

stage_link <- function(stage, before, after) {
  inputs <- column_names(before)
  outputs <- column_names(after)
  everything <- seq_along(inputs)
  reads <- if (is.null(stage$reads)) everything else which(inputs %in% stage$reads)
  namesakes <- match(outputs, inputs)
  sources <- rep(list(reads), length(outputs))
  rule <- if (is.function(stage$sources)) stage$sources(before) else stage$sources
  if (!identical(rule, "one") && (anyDuplicated(inputs) || anyDuplicated(outputs))) {
    return(new_link(rep(list(everything), length(outputs)), "other"))
  }
  is_passed <- !is.na(namesakes) & if (is.character(rule)) !namesakes %in% reads else TRUE
  originals <- rep(NA_integer_, length(outputs))
  if (!is.character(rule)) {
    check_sources(rule)
    listed <- which(outputs %in% names(rule))
    rule <- rule[outputs[listed]]
    sources[listed] <- match_each(lapply(rule, as.character), inputs)
    is_passed[listed] <- FALSE
    copies <- listed[vapply(rule, is.name, TRUE) & lengths(sources[listed]) == 1]
    originals[copies] <- as.integer(unlist(sources[copies]))
  } else if (rule != "all") {
    is_known <- if (rule == "same") !is.na(namesakes) else is_passed
    sources[is_known] <- namesakes[is_known]
    sources[!is_known] <- probe_sources(stage$process, before, after, which(!is_known), reads)
  }
  originals[is_passed] <- namesakes[is_passed]
  sources[is_passed] <- namesakes[is_passed]
  is_copy <- are_copies(before, after, originals)
  # The stage has changed a column that it was said to leave alone.
  sources[is_passed & !is_copy] <- list(everything)
  is_affine <- stage$affine & is.na(originals)
  new_link(sources, ifelse(is_copy, "copy", ifelse(is_affine, "affine", "other")))
}

# The positions among `names` of those in each of some `sets` that are there.
match_each <- function(sets, names) {
  positions <- match(unlist(sets, use.names = FALSE), names)
  set <- factor(rep.int(seq_along(sets), lengths(sets)), seq_along(sets))
  lapply(unname(split(positions[!is.na(positions)], set[!is.na(positions)])), unique)
}

# Whether each column of `after` holds the values of the column of `before` at `originals` (or NA).
are_copies <- function(before, after, originals) {
  is_copy <- function(position) {
    old <- column_values(before, originals[position])
    new <- column_values(after, position)
    identical(old, new) ||
      (is.numeric(old) && is.numeric(new) && identical(as.double(old), as.double(new)))
  }
  # A sparse matrix turns a zero into an absent value.
  claimed <- !is.na(originals) & is_sparse(before) == is_sparse(after)
  replace(claimed, claimed, vapply(which(claimed), is_copy, logical(1)))
}

# The one column among `reads` that `process` makes each of the `columns` of `after` from. Other
# rows may change a column that these leave constant, so it is tried on missing values, and failing
# that may depend on them all.
probe_sources <- function(process, before, after, columns, reads) {
  if (length(reads) <= 1) {
    return(rep(list(if (length(reads) == 1) reads else seq_len(ncol(before))), length(columns)))
  }
  found <- spell_sources(process, before, after, columns, reads)
  if (anyNA(found)) {
    blank <- with_columns(take_rows(before, c(1L, 1L)), reads, function(values, position) {
      vctrs::vec_slice(values, c(1L, NA))
    })
    answers <- try_quietly(process(blank))
    if (identical(dim(answers), c(2L, ncol(after)))) {
      found[is.na(found)] <- spell_sources(process, blank, answers, columns[is.na(found)], reads)
    }
  }
  replace(as.list(found), is.na(found), list(reads))
}

# Each of the `columns` has a witness: a row in which it differs from the first row. Probe b gives
# the first row its witnesses' values in those of `reads` whose number has bit b set. The probes in
# which a column changes then spell out its source's number. NA if there is no witness or no answer.
spell_sources <- function(process, before, after, columns, reads) {
  differs <- function(values, first) !vctrs::vec_equal(values, first, na_equal = TRUE)
  values <- columns_at(after, columns)
  firsts <- lapply(values, vctrs::vec_slice, 1L)
  witnesses <- as.integer(Map(function(...) match(TRUE, differs(...)), values, firsts))
  if (all(is.na(witnesses))) {
    return(witnesses)
  }
  donors <- unique(c(1L, witnesses[!is.na(witnesses)]))
  bits <- 2^(seq_len(floor(log2(length(reads))) + 1) - 1)
  probes <- take_rows(before, rep(1L, length(donors) * length(bits)))
  probes <- with_columns(probes, reads, function(values, number) {
    is_taken <- rep(bitwAnd(number, bits) > 0, each = length(donors))
    vctrs::vec_slice(column_values(before, reads[number]), ifelse(is_taken, donors, 1L))
  })
  answers <- try_quietly(process(probes))
  if (!identical(dim(answers), c(nrow(probes), ncol(after)))) {
    return(rep(NA_integer_, length(columns)))
  }
  spell <- function(column, witness, first) {
    rows <- match(witness, donors) + length(donors) * (seq_along(bits) - 1L)
    number <- sum(bits[differs(vctrs::vec_slice(column_values(answers, column), rows), first)])
    if (is.na(witness) || number == 0) NA_integer_ else reads[number]
  }
  as.integer(Map(spell, columns, witnesses, firsts))
}

# `X` with the n-th of the columns at `positions` replaced by `change(values, n)`.
with_columns <- function(X, positions, change) {
  values <- Map(change, columns_at(X, positions), seq_along(positions))
  if (is.data.frame(X)) {
    return(rebuild_frame(replace(frame_columns(X), positions, values), nrow(X), X))
  }
  X[, positions] <- unlist(values)
  X
}
