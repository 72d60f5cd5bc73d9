#' @rdname adapter_inputs
#' @param expression An expression of the columns of `X`, or `NULL` if there is
#'   none. For the outcome it may also be column names, or a formula's terms.
#' @param environment Where the functions in `expression` are found.
#' @param transform `function(y, X)`, for what training did to the outcome after
#'   `expression`. It is given the model's inputs. `label` names it in messages.
#' @param label A string, or `NULL`.
#' @param read `function(y, weights)`, for an outcome in a form of the library's own.
#'   It returns a list of the `y` and `weights` to score with.
#' @param strata For a survival model, an expression for the strata within which
#'   risks can be compared.
#' @param verify `function(y, prediction)`, which refuses an outcome that was taken
#'   from `X` but cannot be on the model's scale.
#' @export
adapter_outcome <- function(
  expression = NULL,
  environment = NULL,
  ...,
  transform = NULL,
  label = NULL,
  read = NULL,
  strata = NULL,
  verify = NULL
) {
  check_no_dots(...)
  if (inherits(expression, "formula")) {
    environment <- environment %||% attr(expression, ".Environment")
    expression <- response_of(expression)
  } else if (is.character(expression)) {
    expression <- columns_expression(expression)
  }
  expressions <- list(expression = expression, strata = strata)
  functions <- list(transform = transform, read = read, verify = verify)
  check_optional(expressions, is.language, "a name or an expression")
  check_optional(functions, is.function, "a function")
  check_optional(list(environment = environment), is.environment, "an environment")
  check_optional(list(label = label), rlang::is_string, "a string")
  outcome <- c(
    expressions,
    functions,
    list(environment = environment %||% baseenv(), label = label)
  )
  structure(outcome, class = "pfi_adapter_outcome")
}

#' @rdname adapter_inputs
#' @param needed `TRUE` if the fit shows that it had an offset, so that it must not
#'   be scored without one. `FALSE` if it would keep no trace of one.
#' @export
adapter_offset <- function(expression = NULL, environment = NULL, ..., needed = TRUE) {
  check_no_dots(...)
  check_optional(list(expression = expression), is.language, "a name or an expression")
  check_optional(list(environment = environment), is.environment, "an environment")
  check_flag(needed, "needed")
  offset <- list(expression = expression, environment = environment %||% baseenv(), needed = needed)
  structure(offset, class = "pfi_adapter_offset")
}

#' @rdname adapter_inputs
#' @param .predict The function to call, if it is not [stats::predict()].
#' @export
adapter_predict <- function(..., .predict = stats::predict) {
  arguments <- list(...)
  repeated <- unique(names(arguments)[duplicated(names(arguments))])
  if (length(repeated) > 0) {
    stop_pfi(
      "argument",
      "pfi sets {.arg {repeated}} itself for this model, so {.fn model_options} cannot.",
      i = method_hint
    )
  }
  # Quoted, so that a formula or a call among the arguments stays as it is.
  quoted <- lapply(arguments, function(value) {
    if (is.language(value)) call("quote", value) else value
  })
  call <- as.call(c(quote(predict), quote(estimator), quote(X), quoted, quote(...)))
  rlang::new_function(
    alist(estimator = , X = , ... = ),
    call,
    rlang::env(topenv(), predict = .predict)
  )
}

#' @rdname adapter_inputs
#' @param counts How often each tree drew each row: a list of vectors, one for each
#'   tree, or of matrices with a column for each. A row with -1 is never scored.
#' @param loss The name of the loss that the library uses for its own importance.
#' @param matches `function(scores, y)`: whether these out-of-bag scores and this
#'   outcome are those that the forest recorded. Classes count from 0, and a survival
#'   outcome is a `Surv` object.
#' @param trees `NULL`, or the [native_trees()] to score one by one, if the forest's
#'   prediction is not just their mean.
#' @export
adapter_bag <- function(counts, loss, matches, trees = NULL) {
  if (!is.list(counts) || length(counts) == 0) {
    stop_argument("counts", "a list of vectors or matrices", counts)
  }
  check_choice(loss, "loss", c("mse", "error_rate", "shortfall", "c_index"))
  check_optional(list(matches = matches), is.function, "a function")
  bag <- list(
    counts = counts,
    n_trees = length(counts) * NCOL(counts[[1]]),
    rows = NROW(counts[[1]]),
    loss = loss,
    matches = matches,
    trees = trees
  )
  structure(bag, class = "pfi_adapter_bag")
}
