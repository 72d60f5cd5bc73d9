#' Write an adapter
#'
#' An adapter tells pfi how to call a model, what comes back, and which columns it
#' reads. Return one from a [pfi_adapter()] method for your class. Only one
#' prediction function is required; the more it declares, the less pfi has to ask.
#'
#' Each loss asks for a meaning, and gets the function that has it: `"accuracy"`
#' the model's own class, `"log_loss"` its probabilities, [pinball_loss()] its
#' quantile.
#'
#' | `meaning` | `predict` gives |
#' |---|---|
#' | `"mean"` | The expected outcome, on the scale of `outcome` |
#' | `"quantile"` | A column for each of `quantiles` |
#' | `"class"` | The model's own choice of class |
#' | `"probability"` | Probabilities, as `predict_proba` does |
#' | `"score"` | A number that only ranks the rows |
#' | `"risk"` | A number that is higher for an earlier event |
#' | `"time"` | A number that is higher for a later event |
#' | `"response"` | Whatever the outcome calls for, as a `method` function does |
#' | `"unknown"` | The same, but it is not taken for a risk |
#'
#' @param predict,predict_proba,decision_function Each `function(estimator, X)`,
#'   or `NULL` if the model lacks it. `predict` gives what `meaning` says. Leave it
#'   out for a classifier that picks its most probable class. The others give a
#'   matrix with a column for each class or, with two classes, a vector about the
#'   second. `decision_function` is on the link scale, and rises with `predict`.
#' @param ... Nothing: later arguments go by name.
#' @param meaning What `predict` gives; see the table. The default is `"class"` if
#'   there are `classes`, and otherwise `"response"`.
#' @param quantiles The levels of the quantiles that `predict` gives.
#' @param predict_quantile `function(estimator, X, quantile)`, for a model that can
#'   give any quantile.
#' @param predict_survival `function(estimator, X, times)`, giving the probability of
#'   surviving past each of the increasing `times`: a matrix with a column for each.
#' @param features The names of the predictors in training order, or `NULL` if unknown.
#' @param required The names of columns that the model reads but that are not
#'   scored, such as offsets.
#' @param prototypes A named list of vectors of length zero, with the types and
#'   levels of the training columns.
#' @param container What the functions take: `"data.frame"`, `"matrix"` (numeric,
#'   dense or sparse), `"any"`, or `"given"` for all of `X` as the user holds it.
#' @param inputs The four arguments above and more, from [adapter_inputs()].
#' @param outcome The outcome's column name, an expression of columns, an
#'   [adapter_outcome()], or `NULL`.
#' @param offset An [adapter_offset()], or `NULL`.
#' @param classes The class labels in the order of the outputs; `NULL` for regression.
#' @param coded `TRUE` if `classes` are only the codes that stood for the labels.
#' @param cutoffs A number for each class. The class whose probability over its
#'   cutoff is largest is the model's choice.
#' @param probability_hint A sentence on how to fit the model so that it has
#'   probabilities, of classes or of survival.
#' @param independent `TRUE` if a row's prediction is known not to depend on the
#'   other rows in the call. Otherwise pfi finds out.
#' @param batch_rows How many rows to predict at a time, memory allowing: fewer if the
#'   model expands its columns, and more if each call has a large fixed cost.
#' @param precision `"double"`, or `"single"` for a library that rounds so.
#' @param packages The names of packages to load before predicting, on workers too.
#' @param attached Those of them that must be on the search path.
#' @param native `function(estimator, X, method)`, which describes what the function
#'   named `method` computes; see [native_additive()]. It is asked about
#'   `"predict_survival"` only if it also has an argument `times`, and then describes
#'   one score for each time.
#' @param validate `function(estimator)`, which refuses a damaged model before the
#'   library's compiled code reads it.
#' @param trained_on `function(estimator, X, y)`, which says whether the model's own record
#'   shows that it was trained on these rows: `TRUE`, `FALSE`, or `NA` if it cannot tell.
#' @param parameters The number of coefficients, for a model that is fitted by plain least
#'   squares or likelihood. With few, intervals hold on its training rows too.
#' @param bag For a bagged forest, `function(estimator)` giving an [adapter_bag()].
#' @return An object of class `pfi_adapter`.
#' @seealso [adapter_inputs()] for the pieces, and [wrap_adapter()] for a model
#'   that holds another.
#' @examples
#' pfi_adapter.slope_model <- function(estimator, ...) {
#'   new_pfi_adapter(
#'     predict = function(estimator, X) X$wt * estimator$slope + estimator$intercept,
#'     meaning = "mean",
#'     features = "wt",
#'     outcome = "mpg"
#'   )
#' }
#' .S3method("pfi_adapter", "slope_model", pfi_adapter.slope_model)
#'
#' model <- structure(list(intercept = 37, slope = -5), class = "slope_model")
#' pfi_importance(model, mtcars)
#' @export
new_pfi_adapter <- function(
  predict = NULL,
  predict_proba = NULL,
  decision_function = NULL,
  ...,
  meaning = NULL,
  quantiles = NULL,
  predict_quantile = NULL,
  predict_survival = NULL,
  features = NULL,
  required = NULL,
  prototypes = NULL,
  container = "data.frame",
  inputs = adapter_inputs(features, required, prototypes, container),
  outcome = NULL,
  offset = NULL,
  classes = NULL,
  coded = FALSE,
  cutoffs = NULL,
  probability_hint = NULL,
  independent = FALSE,
  batch_rows = 2^15,
  precision = "double",
  packages = NULL,
  attached = NULL,
  native = NULL,
  validate = NULL,
  trained_on = NULL,
  parameters = NULL,
  bag = NULL
) {
  check_no_dots(...)
  functions <- mget(c(method_names, "predict_quantile", "native", "validate", "trained_on", "bag"))
  check_optional(functions, is.function, "a function")
  if (is.null(predict %||% predict_proba %||% decision_function %||% predict_survival)) {
    stop_argument("predict", "a function", NULL)
  }
  texts <- mget(c("classes", "packages", "attached", "probability_hint"))
  check_optional(texts, is.character, "text")
  meaning <- meaning %||% if (is.null(classes)) "response" else "class"
  check_meaning(meaning, quantiles, classes, cutoffs)
  check_choice(precision, "precision", names(rounding))
  check_optional(list(parameters = parameters), is_number, "a number")
  check_count(batch_rows, "batch_rows", 2)
  check_flag(coded, "coded")
  check_flag(independent, "independent")
  check_made_by(inputs, "inputs", "adapter_inputs")
  if (!is.null(offset)) {
    check_made_by(offset, "offset", "adapter_offset")
  }
  if (!inherits(outcome, "pfi_adapter_outcome")) {
    outcome <- adapter_outcome(outcome)
  }
  picks_top_class <- is.null(predict) && !is.null(predict_proba) && !is.null(classes)
  if (picks_top_class) {
    functions$predict <- function(...) {
      top_class(as_prediction(predict_proba(...)), classes, cutoffs)
    }
  }
  fields <- c(
    "meaning",
    "quantiles",
    "inputs",
    "outcome",
    "offset",
    "coded",
    "cutoffs",
    "independent",
    "batch_rows",
    "parameters",
    "precision"
  )
  structure(c(functions, texts, mget(c(fields, "picks_top_class"))), class = "pfi_adapter")
}

method_names <- c("predict", "predict_proba", "decision_function", "predict_survival")

takes_argument <- function(f, name) {
  name %in% names(formals(args(f)))
}

check_meaning <- function(meaning, quantiles, classes, cutoffs) {
  declared <- c("mean", "quantile", "class", "probability", "score", "risk", "time")
  check_choice(meaning, "meaning", c(declared, "response", "unknown"))
  if (meaning == "quantile" && !(is.numeric(quantiles) && length(quantiles) > 0)) {
    stop_argument("quantiles", "the levels that `predict` gives", quantiles)
  }
  is_cutoffs <- function(value) is.numeric(value) && length(value) == length(classes)
  check_optional(list(cutoffs = cutoffs), is_cutoffs, "a number for each class")
}

# Whether pfi has to work out from the predictions themselves what they are.
is_undeclared <- function(meaning) {
  meaning %in% c("response", "unknown")
}

offered_methods <- function(adapter) {
  method_names[!vapply(adapter[method_names], is.null, logical(1))]
}

#' @export
print.pfi_adapter <- function(x, ...) {
  cat("<pfi_adapter> with", toString(offered_methods(x)), "\n")
  invisible(x)
}
