#' Cross-validated importance
#'
#' Fits the method's learner on each fold's training rows and scores it on the
#' rest. The result is about the learner, where [importance()] is about one model.
#'
#' Estimates and tests pool the out-of-fold rows. Each row also trains the other
#' folds' models, so the standard error is twice that of the pooled rows, and the
#' interval of a weak feature reaches further up than down. A fold's importance is
#' scaled for the share of draws in which a row is its own donor.
#'
#' `weights` also go to a learner that takes them.
#'
#' Folds run on mirai's daemons if there are any; see [pfi-package].
#'
#' @inheritParams importance
#' @param object A [PFI()], [CFI()] or [LOCO()] on a learner.
#' @param cv A count of folds, which are drawn from the method's seed and
#'   stratified for classes. Or a fold label for each row, as a vector or a column
#'   name. Or an rsample object made from `X`.
#' @param cv_groups A vector or column name. Drawn folds keep each group's rows
#'   together. The groups are also the `clusters`, unless those are given.
#' @param result A result of `importance_cv()`.
#' @return A [pfi_result]; [importance_by_fold()] gives each fold's values.
#'   `cv_folds()` returns a list with each fold's `train` and `test` rows.
#' @examples
#' learner <- function(X, y) lm(y ~ ., data.frame(X, y))
#' importance_cv(PFI(learner, random_state = 1), swiss, "Fertility", cv = 4)
#' @export
importance_cv <- function(
  object,
  X,
  y = NULL,
  cv = 5,
  ...,
  cv_groups = NULL,
  weights = NULL,
  strata = NULL,
  clusters = NULL,
  offset = NULL,
  keep_rows = FALSE
) {
  check_no_dots(...)
  object <- open_method(object)
  check_data(X)
  cross_validate(object, X, y, cv, cv_groups, mget(row_argument_names), keep_rows)
}

#' @rdname importance_cv
#' @export
cv_folds <- function(result) {
  result_info(result, intact = FALSE)$folds %||%
    stop_argument("result", "a result of importance_cv()", result)
}
