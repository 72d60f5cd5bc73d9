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
#' `max_samples` limits the rows that are scored, over all folds together. The
#' models are still trained on all of their rows.
#'
#' @section Lists of rows:
#' | `cv` | Means |
#' |---|---|
#' | `list(test = folds)` | Each fold's test rows. The rest are trained on. |
#' | `list(train = folds)` | Each fold's training rows, as caret's `index`. The rest are tested. |
#' | `list(train = , test = )` | Both: lists, or two vectors for one split. |
#' | What `cv_folds()` returns | The same, fold by fold. |
#' | A bare list that holds each row once | Test rows, as from `caret::createFolds(y)`. |
#'
#' Any other bare list could be either, and is refused.
#'
#' @section One split:
#' One fit cannot show how fits vary. So the result is that of [importance()] on the
#' split's test rows, and its intervals are about that one model. It prints this.
#'
#' @inheritParams importance
#' @param object A [PFI()], [CFI()] or [LOCO()] on a learner.
#' @param cv A count of folds, which are drawn from the method's seed and
#'   stratified for classes. Or a fold label for each row, as a vector or a column
#'   name. Or an rsample object made from `X`, such as a single split or a validation
#'   set. Or an mlr3 resampling. Or a list of row numbers; see below.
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
  max_samples = NULL,
  keep_rows = FALSE,
  data = NULL
) {
  check_no_dots(...)
  object <- open_method(object)
  X <- either_data(X, data)
  inputs <- open_inputs(object, X, y, mget(c(row_argument_names, "max_samples", "keep_rows")))
  cross_validate(inputs, cv, cv_groups)
}

#' @rdname importance_cv
#' @export
cv_folds <- function(result) {
  result_info(result, intact = FALSE)$folds %||%
    stop_argument("result", "a result of importance_cv()", result)
}
