#' Score some groups, and the other features singly
#'
#' A list in `features_groups` scores only the groups in it. This adds each feature
#' that would be scored by default and is in none of them.
#'
#' @param groups A named list of groups, each of names or positions in `X`.
#' @return A list for `features_groups`. Its last element stands for the other
#'   features, which are found when the model is scored.
#' @seealso [one_hot_groups()] and [cluster_features()] make groups.
#' @examples
#' model <- lm(mpg ~ wt + hp + disp + qsec, mtcars)
#' groups <- with_other_features(list(engine = c("hp", "disp")))
#' pfi_importance(model, mtcars, features_groups = groups)
#' @export
with_other_features <- function(groups) {
  if (!is.list(groups)) {
    stop_argument("groups", "a named list of column names or positions", groups)
  }
  check_groups(groups)
  others <- structure(list(), class = "pfi_other_features")
  c(Filter(Negate(is_others), groups), list(`(others)` = others))
}

is_others <- function(group) {
  inherits(group, "pfi_other_features")
}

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
  for (name in names(Filter(function(group) !is_members(group) && !is_others(group), groups))) {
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
  if (is.list(groups) && any(vapply(groups, is_others, logical(1)))) {
    return(add_others(resolve_groups(Filter(Negate(is_others), groups), names), names, default))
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

# The resolved `groups`, and one more for each of the positions in `default` that they lack.
add_others <- function(groups, names, default) {
  others <- setdiff(default, unlist(groups))
  check_unique_columns(names, others)
  taken <- intersect(names(groups), names[others])
  if (length(taken) > 0) {
    stop_pfi(
      "argument",
      "{.field {taken}} must not name both a group and a feature outside the groups."
    )
  }
  c(groups, stats::setNames(as.list(as.integer(others)), names[others]))
}

# Maps every member of every group through `lookup`, leaving out those that it maps to NA.
map_groups <- function(groups, lookup) {
  lapply(groups, function(members) {
    mapped <- lookup[members]
    mapped[!is.na(mapped)]
  })
}
