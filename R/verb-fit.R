#' @importFrom generics fit
#' @export
generics::fit

#' Train a method
#'
#' `fit()` trains a learner and any samplers, and records the columns so that
#' later data are aligned to them. It is optional for [PFI()] on a fitted model.
#' `fit_importance()` fits and scores on the same rows, which measures what the
#' model uses, not what generalises. It gives no p-values, and intervals only for
#' `lm` and `glm`. The same holds whenever [importance()] is given the rows of `fit()`.
#'
#' @inheritParams importance
#' @param X The training data: a data frame, a matrix, a `dgCMatrix` or an mlr3 task.
#' @param ... For `fit()`, nothing. For `fit_importance()`, named arguments of [importance()].
#' @param weights The training rows' case weights, as a numeric vector or a column name.
#'   They go to a learner that takes them, such as `function(X, y, weights)`.
#' @param offset The training rows' offset, for a learner `function(X, y, offset)` or
#'   an mlr3 learner: a numeric vector or a column name.
#' @return `fit()` returns a new method object, and `fit_importance()` a [pfi_result].
#' @examples
#' learner <- function(X, y) lm(y ~ ., data.frame(X, y))
#' train <- mtcars[1:22, c("mpg", "wt", "hp")]
#' test <- mtcars[23:32, ]
#' PFI(learner) |> fit(train, "mpg") |> importance(test, "mpg")
#' @export
fit.pfi_method <- function(object, X, y = NULL, ..., weights = NULL, offset = NULL, data = NULL) {
  check_no_dots(...)
  object <- open_method(object)
  X <- either_data(X, data)
  fit_inputs(open_inputs(object, X, y, list(weights = weights, offset = offset)))
}

#' @rdname fit.pfi_method
#' @export
fit_importance <- function(object, X, y = NULL, ..., data = NULL) {
  check_names(
    ...names() %||% character(...length()),
    c("object", "X", "y", scoring_argument_names())
  )
  object <- open_method(object)
  X <- either_data(X, data)
  inputs <- open_inputs(object, X, y, list(...))
  score_inputs(inputs, fit_inputs(inputs))
}
