# Reads the `loss` argument.

# The `loss` argument as a list fit for saving: built-in losses become plain data,
# and the user's functions stay as they are.
store_losses <- function(loss) {
  if (is.null(loss)) {
    return(NULL)
  }
  if (inherits(loss, "metric_set")) {
    return(attr(loss, "metrics"))
  }
  if (inherits(loss, "Measure")) {
    loss <- list(loss)
  }
  losses <- if (is.function(loss)) list(loss) else as.list(loss)
  if (length(losses) == 0 || !(is.function(loss) || is.character(loss) || is.list(loss))) {
    stop_argument("loss", "a loss name, a function, a yardstick metric, or a list of these", loss)
  }
  stored <- lapply(seq_along(losses), function(index) {
    one <- losses[[index]]
    if (inherits(one, "metric_set")) {
      return(store_losses(one))
    }
    if (inherits(one, "Measure")) {
      return(stats::setNames(list(store_measure(one)), rlang::names2(losses)[index]))
    }
    if (!is.function(one)) {
      check_choice(one, "loss", loss_choices(), also = "or a function")
    }
    kept <- if (is.function(one)) {
      attr(one, "pfi_loss") %||% one
    } else {
      list(kernel = one, quantile = NULL)
    }
    stats::setNames(list(kept), rlang::names2(losses)[index])
  })
  do.call(c, stored)
}

# The losses that `store_losses()` kept, with distinct names.
load_losses <- function(stored) {
  losses <- Map(
    function(one, name) {
      times <- attr(one, "pfi_times")
      loss <- if (is.list(one) && !is.null(one[["measure"]])) {
        mlr3_loss(one$measure, one[["positive"]])
      } else if (!is.function(one)) {
        builtin_loss(one$kernel, one$quantile, one$power, one$times, one$tau)
      } else if (inherits(one, "metric")) {
        yardstick_loss(structure(one, pfi_times = NULL), times)
      } else {
        function_loss(one, times)
      }
      loss$positive <- if (is.list(one)) one[["positive"]]
      if (nzchar(name)) replace(loss, "name", name) else loss
    },
    unname(stored),
    rlang::names2(stored)
  )
  names <- make.unique(vapply(losses, `[[`, "", "name"), sep = "_")
  Map(replace, losses, "name", names)
}

# With `times`, the function gets survival probabilities at those.
function_loss <- function(user_function, times = NULL) {
  arguments <- names(formals(args(user_function)))
  if (length(arguments) < 2 && !"..." %in% arguments) {
    stop_pfi(
      "argument",
      "A function in {.arg loss} must take {.arg y} and {.arg prediction}, not {length(arguments)}
       argument{?s}."
    )
  }
  takes_weights <- "weights" %in% arguments
  if (!is.null(times) && "times" %in% arguments) {
    untimed <- user_function
    user_function <- function(...) untimed(..., times = sort(times))
  }
  score <- function(y, prediction, weights) {
    if (is.null(weights)) {
      user_function(y, prediction)
    } else {
      user_function(y, prediction, weights = weights)
    }
  }
  any <- c("mean", "quantile", "class", "probability", "score", "risk", "time", "columns")
  kind <- if (is.null(times)) {
    list(task = "any", wants = NULL, accepts = any)
  } else {
    loss_kinds$survival_brier
  }
  foreign_loss("custom", score, kind, takes_weights = takes_weights, times = times)
}
