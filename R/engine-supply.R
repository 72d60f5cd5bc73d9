# Computes a model's columns for perturbed rows, where the core cannot just swap or draw them.

# Whether each of `groups` (positions among `count` data columns) needs that.
needs_supply <- function(columns, groups, count, is_drawn) {
  shared <- shares_columns(columns, groups, count)
  if (!any(is_drawn)) {
    return(shared)
  }
  is_derived <- seq_len(count) %in% unlist(columns$owners[!columns$direct])
  shared |
    is_drawn & vapply(groups, function(group) any(is_derived[group]), logical(1), USE.NAMES = FALSE)
}

# Bundles the groups at positions `supplied`, so that one batch serves all that share no model
# column. `moved` holds each group's model columns. Returns each bundle's `groups` and `columns`.
bundle_groups <- function(supplied, moved, is_drawn, plan, memory) {
  # Exact importance gives each group donors of its own, and so leaves no room.
  room <- memory / 4 / (16 * plan$rows * plan$n_permutations)
  groups <- columns <- list()
  for (group in supplied) {
    own <- moved[[group]]
    fits <- function(at) {
      taken <- columns[[at]]
      is_drawn[groups[[at]][1]] == is_drawn[group] &&
        length(taken) + length(own) <= room &&
        !any(own %in% taken)
    }
    at <- Position(fits, seq_along(columns), nomatch = length(columns) + 1)
    groups[[at]] <- c(groups[at][[1]], group)
    columns[[at]] <- c(columns[at][[1]], own)
  }
  list(groups = groups, columns = columns)
}

# For each of `count` groups, the position of its bundle or NA.
bundle_of_groups <- function(bundles, count) {
  rep(seq_along(bundles$groups), lengths(bundles$groups))[match(
    seq_len(count),
    unlist(bundles$groups)
  )]
}

# The uncoded values of the model columns at `positions` of a `new_table()`.
column_matrix <- function(columns, positions) {
  table <- columns$table
  at <- columns$positions[positions]
  if (is_sparse(table)) {
    native_decline("its processed columns are sparse")
  }
  if (!is.list(table)) {
    return(unclass(table)[, at, drop = FALSE] + 0)
  }
  widths <- vapply(table, NCOL, numeric(1))
  part <- rep(seq_along(table), widths)[at]
  read <- function(part, within) {
    values <- table[[part]]
    if (is.matrix(values)) unclass(values)[, within] else values
  }
  values <- as.double(unlist(lapply(Map(read, part, sequence(widths)[at]), unclass), FALSE, FALSE))
  dim(values) <- c(NROW(table[[1]]), length(at))
  values
}

# The `bundles` of a `task` with the functions by which the core gets their columns.
core_supplier <- function(bundles, view, import, task) {
  join <- function(parts) lapply(bundles$groups, function(at) do.call(c, unname(parts[at])))
  members <- join(task$members)
  samplers <- join(task$samplers)
  run <- view_runner(view, members, sampler_pools(samplers))
  submit <- function(batch) {
    wanted <- bundles$columns[[batch$segments[[1]]$group]]
    run(batch, function(own) column_matrix(import$columns_for(own), wanted))
  }
  # Batches of this size are large for a recipe's fixed cost, and leave little garbage at a time.
  size <- min(batch_size(view$data, max(lengths(bundles$columns))), most_batch_rows / 2)
  calls <- list(size = size, window = 1, submit = submit, collect = identity)
  c(bundles, list(caller = core_caller(view, members, samplers, calls)))
}
