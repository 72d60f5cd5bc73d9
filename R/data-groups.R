# Checks the form of `features_groups`; its columns are checked once there are data.
check_groups <- function(groups) {
  expected <- "column names, or a named list of column names or positions"
  is_members <- function(members) {
    (is.character(members) || is.numeric(members)) && length(members) > 0 && !anyNA(members)
  }
  if (is.null(groups) || is_members(groups)) {
    return(invisible())
  }
  if (!is.list(groups) || length(groups) == 0) {
    stop_argument("features_groups", expected, groups)
  }
  if (!rlang::is_named(groups) || anyDuplicated(names(groups))) {
    stop_pfi("argument", "Each group in {.arg features_groups} must have a name of its own.")
  }
  for (name in names(groups)[!vapply(groups, is_members, logical(1))]) {
    stop_pfi(
      "argument",
      "Group {.val {name}} of {.arg features_groups} must be column names or positions, not
       {describe(groups[[name]])}."
    )
  }
}

# A named list of positions among `names`. `default` holds those scored without `groups`.
resolve_groups <- function(groups, names, default) {
  if (is.null(groups) && length(default) == 0) {
    stop_pfi("column", "There is no feature to score in {.arg X}.")
  }
  members <- if (is.list(groups)) groups else as.list(unique(groups %||% default))
  # One look-up for all groups keeps this linear in the number of columns.
  by_name <- vapply(members, is.character, logical(1))
  if (any(by_name)) {
    found <- named_columns(unlist(members[by_name], use.names = FALSE), names, "features_groups")
    members[by_name] <- split(found, rep(seq_len(sum(by_name)), lengths(members[by_name])))
  }
  outside <- setdiff(unlist(members), seq_along(names))
  if (length(outside) > 0) {
    stop_pfi(
      "column",
      "Positions in {.arg features_groups} must be from 1 to {length(names)}, not {outside[1]}."
    )
  }
  if (!is.list(groups)) {
    check_unique_columns(names, unlist(members))
    names(members) <- names[unlist(members)]
  }
  lapply(members, function(positions) unique(as.integer(positions)))
}

# Maps every member of every group through `lookup`, leaving out those that it maps to NA.
map_groups <- function(groups, lookup) {
  lapply(groups, function(members) {
    mapped <- lookup[members]
    mapped[!is.na(mapped)]
  })
}
