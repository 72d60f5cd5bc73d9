# A model's own columns, and which column of the data each one follows.
#
# A `view` holds the aligned `data` and its `inputs`, as from `align_columns()`. Columns are:
# * `table`, `positions`: a matrix or a list of vectors and matrices, and which columns of it.
# * `lookups`: for each, NULL or the number that stands for each factor code.
# * `owners`: the column of `data` that each is a function of; NA for none or several.
# * `direct`: whether each holds its owner's own values, so that drawn ones can replace them.
# * `tangled`: the columns of `data` that the model also uses in other ways.
# * `absent`: the value of what a sparse matrix does not store.
new_columns <- function(
  table,
  owners,
  positions = seq_along(owners),
  direct = TRUE,
  lookups = vector("list", length(owners)),
  tangled = integer(),
  absent = 0
) {
  list(
    table = table,
    positions = as.integer(positions),
    lookups = lookups,
    owners = owners,
    direct = rep_len(direct, length(owners)),
    tangled = tangled,
    absent = absent
  )
}

# The inputs of `view` as they are.
view_columns <- function(view, absent = 0) {
  inputs <- unname(view$inputs)
  if (!is.data.frame(view$data)) {
    return(new_columns(view$data, inputs, inputs, absent = absent))
  }
  widths <- column_widths(view$data, inputs)
  new_columns(.subset(view$data, inputs), rep(inputs, widths), direct = rep(widths == 1, widths))
}

# The `values` (a list of vectors) of a formula's `expressions` in `view`.
expression_columns <- function(values, expressions, view) {
  sources <- lapply(expressions, columns_in, view)
  owners <- vapply(sources, function(source) if (length(source) == 1) source else NA, integer(1))
  new_columns(
    unname(values),
    unname(owners),
    direct = vapply(expressions, is.name, logical(1)),
    tangled = unlist(sources[lengths(sources) > 1])
  )
}

# The columns for some `labels` of `terms`, evaluated in `view`.
label_columns <- function(labels, terms, view) {
  expressions <- lapply(labels, str2lang)
  expression_columns(lapply(expressions, eval, view$data, environment(terms)), expressions, view)
}

# The positions in `view`'s data of the columns that `expression` reads.
columns_in <- function(expression, view) {
  positions <- match(all.vars(expression), names(view$inputs))
  unname(view$inputs[positions[!is.na(positions)]])
}

# The variables of `terms` in `view`, with factors on the given `levels`.
variable_frame <- function(terms, view, levels) {
  stats::model.frame(
    stats::delete.response(terms),
    view$data,
    xlev = levels,
    na.action = stats::na.pass
  )
}

frame_expressions <- function(frame) {
  term_variables(attr(frame, "terms"))
}

# Has the factors among `columns` counted from 0.
count_from_zero <- function(columns) {
  if (is.list(columns$table) && length(columns$table) == length(columns$owners)) {
    columns$lookups <- lapply(unname(columns$table), function(values) {
      if (is.factor(values)) seq_len(nlevels(values)) - 1
    })
  }
  columns
}

# Whether each of `columns` has missing values.
columns_with_missing <- function(columns) {
  table <- columns$table
  if (is.list(table)) {
    return(vapply(table, anyNA, logical(1), USE.NAMES = FALSE))
  }
  if (anyNA(table)) {
    colSums(is.na(table))[columns$positions] > 0
  } else {
    logical(length(columns$owners))
  }
}

# `columns` as the core reads them.
core_columns <- function(columns) {
  table <- columns$table
  parts <- if (is_sparse(table)) {
    list(sparse = list(i = table@i, p = table@p, x = table@x))
  } else {
    list(table = if (is.list(table)) table else list(table))
  }
  c(parts, columns[c("positions", "lookups", "absent")])
}

# For each of `groups` (positions among `count` data columns): the model columns that it moves,
# and for each of those which of the group's columns it follows.
group_members <- function(columns, groups, count) {
  owned <- split(seq_along(columns$owners), factor(columns$owners, seq_len(count)))
  counts <- lengths(owned, use.names = FALSE)
  list(
    members = lapply(groups, function(group) as.integer(unlist(owned[group], use.names = FALSE))),
    samplers = lapply(groups, function(group) rep.int(seq_along(group), counts[group]))
  )
}
