# Turns the `cv` argument into a list of folds, each with the `train` and `test` rows.

# `classes` (or NULL) are spread evenly over drawn folds, and `groups` (or NULL) kept whole.
# `task` is the mlr3 task that `X` came from, or NULL.
make_folds <- function(cv, X, classes, groups, seed, task = NULL) {
  rows <- nrow(X)
  if (is_rsample(cv)) {
    return(rsample_folds(rsample_splits(cv), X))
  }
  if (inherits(cv, "Resampling")) {
    return(mlr3_folds(cv, rows, task, seed))
  }
  if (rlang::is_bare_list(cv)) {
    return(listed_folds(cv, rows, task))
  }
  if (is.numeric(cv) && length(cv) == 1) {
    check_count(cv, "cv", 2, if (is.null(groups)) rows %/% 2 else vctrs::vec_unique_count(groups))
    start_stream(seed, purpose = 2)
    cv <- if (is.null(groups)) draw_folds(cv, rows, classes) else draw_group_folds(cv, groups)
  }
  if (!is.atomic(cv) || length(cv) != rows || anyNA(cv) || length(unique(cv)) < 2) {
    stop_argument(
      "cv",
      "a count, labels of several folds for all rows, a list of rows, or an rsample or mlr3 object",
      cv
    )
  }
  lapply(unname(split(seq_len(rows), cv, drop = TRUE)), function(test) {
    list(train = seq_len(rows)[-test], test = test)
  })
}

draw_folds <- function(count, rows, classes) {
  shuffled <- sample.int(rows)
  # Classes go by first appearance, so that their labels and level order do not matter.
  dealt <- if (is.null(classes)) {
    shuffled
  } else {
    shuffled[order(vctrs::vec_group_id(classes)[shuffled])]
  }
  replace(integer(rows), dealt, rep_len(seq_len(count), rows))
}

# The largest groups go first, each to the fold that is smallest so far.
draw_group_folds <- function(count, groups) {
  codes <- vctrs::vec_group_id(groups)
  sizes <- tabulate(codes)
  filled <- numeric(count)
  fold_of <- integer(length(sizes))
  for (group in order(-sizes, stats::runif(length(sizes)))) {
    fold_of[group] <- which.min(filled)
    filled[fold_of[group]] <- filled[fold_of[group]] + sizes[group]
  }
  fold_of[codes]
}
