# Ties losses to a target, giving one for each loss and outcome in the form that the core reads.

# `baseline` is the encoded prediction for the untouched data.
bind_losses <- function(losses, target, method, baseline, weights) {
  outcomes <- length(target$truth)
  width <- length(baseline) %/% length(target$truth[[1]])
  bound <- lapply(losses, function(loss) {
    check_loss_fits(loss, target, method, baseline)
    lapply(seq_len(outcomes), function(output) {
      loss <- c(
        loss,
        list(
          output = target$outputs[output],
          form = target$form,
          truth = target$truth[[output]],
          events = target$events,
          outputs = if (outcomes > 1) output else seq_len(width)
        )
      )
      if (loss$kernel == "foreign") {
        loss <- bind_foreign(loss, target, output, method, baseline, weights)
      }
      loss
    })
  })
  unlist(bound, recursive = FALSE)
}

check_loss_fits <- function(loss, target, method, baseline) {
  task <- if (!is.null(target$events)) {
    "survival"
  } else if (is.null(target$classes)) {
    "numbers"
  } else {
    "classes"
  }
  # The probability of a 0/1 outcome is its expected value.
  is_expectation <- target$form == "probability" &&
    !is.factor(target$y[[1]]) &&
    identical(plain_label(target$classes), c("0", "1")) &&
    !is.matrix(baseline)
  fits <- loss$task %in% c(task, "any") && target$form %in% loss$forms
  if (fits && target$form == "value" && loss$forms[1] == "probability" && loss$kernel != "auc") {
    fits <- min(baseline) >= 0 && max(baseline) <= 1
  }
  if (!fits && !(loss$task == "numbers" && is_expectation)) {
    stop_loss_method(loss, target, task, method)
  }
}

stop_loss_method <- function(loss, target, task, method) {
  stop_pfi(
    "method",
    "Loss {.val {loss$name}} does not fit {describe_method(method)}.",
    i = "The loss needs {describe_setting(loss$forms[1], loss$task)}.",
    i = "Here there are {describe_setting(target$form, task)}."
  )
}

describe_method <- function(method) {
  if (method == "function") "the `method` function" else paste0("method \"", method, "\"")
}

describe_setting <- function(form, task) {
  forms <- c(
    value = "numeric predictions",
    class = "classes",
    probability = "probabilities",
    decision = "decision or link values"
  )
  outcomes <- c(
    numbers = "a numeric outcome",
    classes = "a class outcome",
    survival = "a Surv outcome",
    any = "any outcome"
  )
  paste(forms[[form]], "for", outcomes[[task]])
}

# Adds `evaluate`, which scores encoded predictions, and finds out whether it works per row.
bind_foreign <- function(loss, target, output, method, baseline, weights) {
  rows <- length(loss$truth)
  y <- target$y[[output]]
  if (isTRUE(loss$needs_factors)) {
    y <- target$y[[output]] <- vctrs::new_factor(as.integer(loss$truth) + 1L, target$classes)
  }
  as_matrix <- method == "predict_proba" || isTRUE(loss$needs_factors)
  sizes <- c(rows, 1)
  passed <- NULL
  loss$evaluate <- function(values) {
    answer <- loss$score(y, decode_prediction(as.vector(values), target, output, as_matrix), passed)
    if (!(is.numeric(answer) || is.logical(answer)) || !length(answer) %in% sizes) {
      stop_pfi(
        "loss",
        "Loss {.val {loss$name}} must return one number, or one for each of {rows} rows, every
         time; it returned {describe(answer)}."
      )
    }
    as.double(answer)
  }
  sizes <- length(loss$evaluate(baseline))
  loss$per_row <- sizes == rows
  if (!loss$per_row && !is.null(weights)) {
    if (!loss$takes_weights) {
      stop_pfi(
        "loss",
        "To use {.arg weights}, loss {.val {loss$name}} must return a value for each row or take a
         {.arg weights} argument."
      )
    }
    passed <- weights
  }
  loss
}

# A bound loss on encoded `predictions`.
loss_value <- function(loss, predictions, weights) {
  if (loss$kernel == "foreign") {
    predictions <- loss$evaluate(predictions)
  }
  from_core(core_loss(loss, predictions, weights))
}

check_baseline_loss <- function(loss, value) {
  if (is.finite(value)) {
    return(invisible())
  }
  stop_pfi(
    "loss",
    "Loss {.val {loss$name}} is not finite on the untouched data.",
    i = switch(
      loss$kernel,
      auc = "It needs at least two classes in {.arg y}.",
      r2 = "It needs {.arg y} to vary.",
      c_index = "It needs an event that comes before another row's time.",
      poisson_deviance = "It needs positive predictions, and {.arg y} of zero or more.",
      gamma_deviance = "It needs positive predictions and a positive {.arg y}."
    )
  )
}

# The loss of the best constant prediction, to show whether the model is any use.
constant_loss <- function(loss, target, width, weights) {
  if (loss$kernel %in% c("auc", "c_index")) {
    return(0.5)
  }
  rows <- length(loss$truth)
  shares <- (weights %||% rep(1, rows)) / sum(weights %||% rows)
  constant <- if (is.null(target$classes)) {
    vapply(target$truth, central_value, numeric(1), shares, loss)
  } else {
    constant_classes(loss$truth, shares, target, width)
  }
  try_quietly(loss_value(loss, rep(constant, each = rows), weights)) %||% NA_real_
}

central_value <- function(truth, shares, loss) {
  if (!loss$kernel %in% c("mae", "pinball")) {
    return(sum(truth * shares))
  }
  ranked <- order(truth)
  truth[ranked][match(TRUE, cumsum(shares[ranked]) >= loss$quantile)]
}

constant_classes <- function(truth, shares, target, width) {
  frequencies <- vapply(seq_along(target$classes) - 1, function(k) sum(shares[truth == k]), 1)
  commonest <- which.max(frequencies)
  switch(
    target$form,
    class = commonest - 1,
    decision = if (width == 1) 2 * commonest - 3 else as.double(seq_len(width) == commonest),
    utils::tail(frequencies, width)
  )
}
