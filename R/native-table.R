# Ties a model's own columns to the aligned data.

# The columns that a native engine reads:
# * `table`, `positions`: a matrix or a list of vectors and matrices, and which columns of it.
# * `lookups`: for each, NULL or the number that stands for each factor code.
# * `owners`: for each, the positions of all columns of the data that it may depend on. A vector
#   gives each one owner.
# * `direct`: whether each holds its owner's own values, so that drawn ones can replace them.
# * `tangled`: the columns of the data that the model also uses outside these columns.
# * `absent`: the value of what a sparse matrix does not store.
new_table <- function(
  table,
  owners,
  positions = seq_along(owners),
  direct = TRUE,
  lookups = NULL,
  tangled = integer(),
  absent = 0
) {
  list(
    table = table,
    positions = as.integer(positions),
    lookups = lookups %||% vector("list", length(owners)),
    owners = as.list(owners),
    direct = rep_len(direct, length(owners)),
    tangled = tangled,
    absent = absent
  )
}

# The table for `native_columns()` in `data`, of which the model reads the named `inputs`.
# `offset` is the expression of an offset, or NULL.
locate_columns <- function(columns, data, inputs, offset) {
  read_by <- function(expression) {
    positions <- match(all.vars(expression), names(inputs))
    unname(inputs[positions[!is.na(positions)]])
  }
  tangled <- unlist(lapply(c(columns$elsewhere, offset), read_by))
  if (is.null(columns$values) && !is.data.frame(data)) {
    return(new_table(data, unname(inputs), inputs, tangled = tangled, absent = columns$absent))
  }
  values <- unname(columns$values %||% .subset(data, inputs))
  sources <- if (is.null(columns$values)) as.list(inputs) else lapply(columns$expressions, read_by)
  is_bare <- if (is.null(columns$values)) TRUE else vapply(columns$expressions, is.name, TRUE)
  widths <- vapply(values, NCOL, numeric(1))
  lookups <- columns$lookups %||% if (columns$first_code == 0) lapply(values, codes_from_zero)
  new_table(
    values,
    rep(unname(sources), widths),
    direct = rep(is_bare & widths == 1, widths),
    lookups = rep(unname(lookups), widths),
    tangled = tangled
  )
}

codes_from_zero <- function(values) {
  if (is.factor(values)) seq_len(nlevels(values)) - 1
}

# A table as the core reads it.
core_columns <- function(columns) {
  table <- columns$table
  parts <- if (is_sparse(table)) {
    list(sparse = list(i = table@i, p = table@p, x = table@x))
  } else {
    list(table = if (is.list(table)) table else list(table))
  }
  c(parts, columns[c("positions", "lookups", "absent")])
}

# For each of `groups` (positions among `count` data columns): the distinct model columns that it
# moves, and for each of those which of the group's columns it follows.
group_members <- function(columns, groups, count) {
  owners <- columns$owners
  owned <- split(
    rep.int(seq_along(owners), lengths(owners)),
    factor(unlist(owners, use.names = FALSE), seq_len(count))
  )
  counts <- lengths(owned, use.names = FALSE)
  members <- lapply(groups, function(group) as.integer(unlist(owned[group], use.names = FALSE)))
  samplers <- lapply(groups, function(group) rep.int(seq_along(group), counts[group]))
  if (any(lengths(owners) > 1)) {
    samplers <- Map(function(samplers, members) samplers[!duplicated(members)], samplers, members)
    members <- lapply(members, unique)
  }
  list(members = members, samplers = samplers)
}

# Whether each of `groups` moves a model column that also has an owner outside it.
shares_columns <- function(columns, groups, count) {
  if (all(lengths(columns$owners) <= 1)) {
    return(logical(length(groups)))
  }
  is_shared <- function(group, members) !all(unlist(columns$owners[members]) %in% group)
  unlist(Map(is_shared, groups, group_members(columns, groups, count)$members), use.names = FALSE)
}
