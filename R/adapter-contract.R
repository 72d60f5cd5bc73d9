#' Supported models, and how to add one
#'
#' An adapter tells pfi how to call a model, which columns it reads and what its
#' classes are. `pfi_adapter()` is the generic that finds it. Write a method for
#' your class that returns `new_pfi_adapter()`. For a single use, giving
#' `method = function(estimator, X)` to [PFI()] is simpler.
#'
#' @section Supported models:
#' | Model | Probabilities | Decision values | Native | Notes |
#' |---|---|---|---|---|
#' | `lm`, `glm` | yes | yes | yes | Offsets are applied, not scored |
#' | glmnet, `cv.glmnet` | yes | yes | yes | `lambda.1se`; a path needs `s` |
#' | mgcv | yes | yes | yes | |
#' | `nnet`, `multinom` | yes | | | |
#' | e1071 `svm` | if fitted | two classes | | |
#' | kernlab `ksvm` | if fitted | two classes | | |
#' | rpart | yes | | yes | |
#' | ranger | if fitted | | yes | Tied votes go to the first class |
#' | randomForest | yes | | yes | Tied votes go to the first class |
#' | gbm | yes | yes | yes | The best iteration, as in `predict()` |
#' | xgboost, lightgbm | yes | yes | yes | Both interfaces of each |
#' | `coxph`, `survreg` | | yes | | Scored as risks |
#' | parsnip, workflows, caret, mlr3 | as the model | as the model | as the model | |
#'
#' Any other class gets `predict(estimator, X)`, with the output checked.
#'
#' Columns and factor levels are matched to the model by name. Some fits keep no
#' names: `nnet(x, y)` and unnamed matrices for columns; xgboost, and character or
#' ordered columns in randomForest, for levels. [fit()] on the training data
#' records them.
#'
#' @param estimator A fitted model.
#' @param ... Options of the adapter: `s`, the penalty, for glmnet, and `n_trees`
#'   for gbm. To set one, use `model_options(model, s = 0.1)` in place of the model.
#' @param predict,predict_proba,decision_function Each `function(estimator, X)`,
#'   or `NULL` if the model lacks it. `predict` gives the response or the class.
#'   The others give a matrix with a column for each class or, with two classes,
#'   a vector about the second.
#' @param features The names of the predictors in training order, or `NULL` if unknown.
#' @param required The names of columns that the model reads but that are not
#'   scored, such as offsets.
#' @param outcome The outcome's column name, an expression of columns, or `NULL`.
#' @param classes The class labels in the order of the outputs; `NULL` for regression.
#' @param prototypes A named list of vectors of length zero, with the types and
#'   levels of the training columns.
#' @param container What the functions take: `"data.frame"`, `"matrix"` (numeric,
#'   dense or sparse) or `"any"`.
#' @param packages The names of packages to load before predicting, on workers too.
#' @return An object of class `pfi_adapter`. `model_options()` returns an
#'   `estimator` for [PFI()].
#' @examples
#' pfi_adapter.slope_model <- function(estimator, ...) {
#'   new_pfi_adapter(
#'     predict = function(estimator, X) X$wt * estimator$slope + estimator$intercept,
#'     features = "wt",
#'     outcome = "mpg"
#'   )
#' }
#' .S3method("pfi_adapter", "slope_model", pfi_adapter.slope_model)
#'
#' model <- structure(list(intercept = 37, slope = -5), class = "slope_model")
#' pfi_importance(model, mtcars)
#' @export
pfi_adapter <- function(estimator, ...) {
  UseMethod("pfi_adapter")
}

#' @rdname pfi_adapter
#' @export
model_options <- function(estimator, ...) {
  load_adapter(estimator, list(...))
  structure(list(estimator = estimator, options = list(...)), class = "pfi_model_options")
}

#' @rdname pfi_adapter
#' @export
new_pfi_adapter <- function(
  predict = NULL,
  predict_proba = NULL,
  decision_function = NULL,
  ...,
  features = NULL,
  required = NULL,
  outcome = NULL,
  classes = NULL,
  prototypes = NULL,
  container = "data.frame",
  packages = NULL
) {
  check_no_dots(...)
  adapter <- list(
    predict = predict,
    predict_proba = predict_proba,
    decision_function = decision_function,
    features = features,
    required = required,
    classes = classes,
    packages = packages,
    outcome = if (rlang::is_string(outcome)) as.name(outcome) else outcome,
    prototypes = prototypes,
    container = container
  )
  check_fields(adapter, method_names, is.function, "a function")
  check_fields(adapter, c("features", "required", "classes", "packages"), is.character, "names")
  check_fields(adapter, "outcome", is.language, "a name or an expression")
  check_fields(adapter, "prototypes", is.list, "a named list")
  check_choice(container, "container", c("data.frame", "matrix", "any"))
  if (is.null(predict %||% predict_proba %||% decision_function)) {
    stop_argument("predict", "a function", NULL)
  }
  structure(c(adapter, adapter_defaults), class = "pfi_adapter")
}

check_fields <- function(adapter, fields, is_valid, expected) {
  for (field in fields) {
    if (!is.null(adapter[[field]]) && !is_valid(adapter[[field]])) {
      stop_argument(field, paste(expected, "or NULL"), adapter[[field]])
    }
  }
}

# Further fields, which only the built-in adapters set.
adapter_defaults <- list(
  # Whether the adapter can be trusted on what kind of model this is.
  known = TRUE,
  # FALSE where `classes` are only the codes 0, 1, ...
  labelled = TRUE,
  # TRUE if a prediction is known not to depend on its batch, which saves probing.
  independent = NULL,
  # Whether the library predicts factor levels that it never saw.
  new_levels = FALSE,
  # The number of columns of a model that keeps no names.
  n_features = NULL,
  # Names in the formula that are constants unless `X` has them, and where to find them.
  constants = NULL,
  environment = NULL,
  probability_hint = NULL,
  # Packages that cannot predict unless they are on the search path.
  attached = NULL,
  # Last changes to the aligned data frame, and to the list of `y` and `weights`.
  prepare = identity,
  read_outcome = identity,
  # Refuses a damaged model before the library's unchecked C code reads it.
  check_model = function(estimator) NULL,
  # `function(estimator, view, method)`, giving the model as `native_model()` describes it.
  native = NULL
)

# `new_pfi_adapter()` for built-in adapters. Later `fields` win; unnamed ones are lists of fields.
adapter_from <- function(...) {
  fields <- do.call(
    c,
    quote = TRUE,
    Map(
      function(field, name) {
        if (nzchar(name)) stats::setNames(list(field), name) else as.list(field)
      },
      unname(list(...)),
      rlang::names2(list(...))
    )
  )
  fields <- fields[!duplicated(names(fields), fromLast = TRUE)]
  internal <- names(fields) %in% names(adapter_defaults)
  adapter <- do.call(new_pfi_adapter, fields[!internal], quote = TRUE)
  adapter[names(fields)[internal]] <- fields[internal]
  adapter
}

# The adapter of `estimator`, with its packages loaded: after readRDS() they may not be.
load_adapter <- function(estimator, options = NULL) {
  adapter <- rlang::exec(pfi_adapter, estimator, !!!options)
  if (!inherits(adapter, "pfi_adapter")) {
    stop_pfi(
      "argument",
      "A {.fn pfi_adapter} method must return {.fn new_pfi_adapter}, not {describe(adapter)}."
    )
  }
  load_packages(adapter$packages, adapter$attached)
  adapter
}

load_packages <- function(packages, attached) {
  lapply(packages, loadNamespace)
  lapply(setdiff(attached, .packages()), attachNamespace)
}

#' @export
print.pfi_adapter <- function(x, ...) {
  cat("<pfi_adapter> with", toString(method_names[!vapply(x[method_names], is.null, TRUE)]), "\n")
  invisible(x)
}
