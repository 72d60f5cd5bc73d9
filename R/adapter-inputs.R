#' Pieces of an adapter
#'
#' These make the arguments of [new_pfi_adapter()]. pfi's own adapters are built
#' from them.
#'
#' * `adapter_inputs()` says which columns the model reads. `adapter_formula()`
#'   works that out from a model's terms, and `adapter_matrix()` from the column
#'   names of its training matrix.
#' * `adapter_outcome()` says what the model was trained to predict.
#' * `adapter_offset()` declares an offset that the library's `predict()` does not
#'   find by itself. The adapter's functions then get a third argument, `offset`.
#' * `adapter_predict()` makes a function that calls `predict()`.
#' * `adapter_bag()` gives what [MDA()] and [SobolMDA()] need of a forest.
#'
#' @inheritParams new_pfi_adapter
#' @param ... For `adapter_predict()`, named arguments of `predict()`. For
#'   `adapter_formula()` and `adapter_matrix()`, arguments of `adapter_inputs()`.
#'   Otherwise nothing: later arguments go by name.
#' @param n_features The number of columns, for a model that keeps no names.
#' @param constants Those of the names that are settings, such as a degree, unless
#'   `X` has a column for them.
#' @param new_levels `TRUE` if the model predicts factor levels that it never saw.
#' @param prepare `function(data)`: last changes to the aligned data frame.
#' @return An object for [new_pfi_adapter()].
#' @examples
#' pfi_adapter.loess <- function(estimator, ...) {
#'   new_pfi_adapter(
#'     predict = adapter_predict(...),
#'     meaning = "mean",
#'     inputs = adapter_formula(estimator$terms),
#'     outcome = adapter_outcome(estimator$terms)
#'   )
#' }
#' pfi_adapter.loess(loess(log(mpg) ~ wt + hp, mtcars))
#' @export
adapter_inputs <- function(
  features = NULL,
  required = NULL,
  prototypes = NULL,
  container = "data.frame",
  ...,
  n_features = NULL,
  constants = NULL,
  new_levels = FALSE,
  prepare = identity
) {
  check_no_dots(...)
  names <- list(features = features, required = required, constants = constants)
  check_optional(names, is.character, "names")
  check_optional(list(prototypes = prototypes), is.list, "a named list")
  check_optional(list(n_features = n_features), is_number, "a count")
  check_optional(list(prepare = prepare), is.function, "a function")
  check_choice(container, "container", c("data.frame", "matrix", "any", "given"))
  check_flag(new_levels, "new_levels")
  inputs <- list(
    prototypes = prototypes,
    container = container,
    n_features = n_features,
    new_levels = new_levels,
    prepare = prepare %||% identity
  )
  structure(c(names, inputs), class = "pfi_adapter_inputs")
}

#' @rdname adapter_inputs
#' @param terms A [terms.object].
#' @param levels A list of the training levels of each factor in `terms`.
#' @param frame The training model frame, if the model kept it.
#' @param rows The number of training rows. A name that the formula's environment
#'   holds with fewer values is a constant.
#' @param unscored Names in `terms` that are needed, but are not features.
#' @export
adapter_formula <- function(
  terms,
  levels = NULL,
  frame = NULL,
  rows = NROW(frame),
  ...,
  prototypes = NULL,
  unscored = NULL
) {
  if (!inherits(terms, "terms")) {
    stop_argument("terms", "a terms object", terms)
  }
  variables <- term_variables(terms)
  factors <- attr(terms, "factors")
  in_terms <- if (length(factors) > 0) which(rowSums(factors) > 0)
  inside_calls <- setdiff(names_in(variables), names_in(Filter(is.name, variables)))
  own <- formula_prototypes(terms, variables, levels, frame)
  adapter_inputs(
    features = setdiff(names_in(variables[in_terms]), unscored),
    required = names_in(variables[setdiff(seq_along(variables), attr(terms, "response"))]),
    prototypes = replace(own, names(prototypes), prototypes),
    constants = Filter(function(name) is_constant(name, environment(terms), rows), inside_calls),
    ...
  )
}

formula_prototypes <- function(terms, variables, levels, frame) {
  names <- vapply(Filter(is.name, variables), as.character, "")
  types <- attr(terms, "dataClasses")[names]
  prototypes <- lapply(seq_along(names), function(index) {
    name <- names[index]
    switch(
      types[index] %||% "other",
      numeric = numeric(),
      logical = logical(),
      factor = ,
      character = factor_prototype(levels[[name]]),
      ordered = factor_prototype(levels[[name]], ordered = TRUE),
      # Without a frame, all that is known of a date or a time is that it was no plain vector.
      slice_optional(.subset2(frame %||% list(), name), 0L) %||%
        if (isTRUE(types[index] == "other")) structure(numeric(), was_time = TRUE)
    )
  })
  stats::setNames(prototypes, names)
}

#' @rdname adapter_inputs
#' @param names The column names of the training matrix, or `NULL`.
#' @param made_up The names that the library gives to columns that have none.
#' @export
adapter_matrix <- function(
  names,
  n_features = length(names),
  made_up = NULL,
  container = "matrix",
  ...
) {
  is_named <- length(names) > 0 && !identical(names, made_up) && !anyDuplicated(names)
  adapter_inputs(if (is_named) names, container = container, n_features = n_features, ...)
}
