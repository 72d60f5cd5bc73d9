# Ties a loss to a target, in the form that the core reads.

# One bound loss for each outcome. `baseline` is the encoded prediction for the untouched data, and
# `as_matrix` says that a loss written in R gets a column for each of two classes.
bind_loss <- function(loss, target, baseline, weights, as_matrix = FALSE) {
  if (!is.null(weights) && !is.null(loss$if_weighted)) {
    loss <- replace(loss$if_weighted, "name", loss$name)
  }
  loss <- bind_average(loss, target, weights)
  lapply(seq_along(target$truth), function(outcome) {
    outputs <- loss_outputs(loss, target, outcome, NCOL(baseline))
    own <- list(
      outcome = target$outcomes[outcome],
      meaning = target$meaning,
      truth = target$truth[[outcome]],
      events = target$events,
      strata = target$strata,
      n_classes = length(target$classes),
      outputs = outputs
    )
    further <- if (loss$kernel == "foreign") {
      bind_foreign(loss, target, outcome, outputs, baseline, weights, as_matrix)
    } else if (!loss$per_row) {
      list(ties = tie_rule(baseline, target$meaning, target$precision))
    }
    c(loss, own, further)
  })
}

# Which of the `width` columns of a prediction the loss reads.
loss_outputs <- function(loss, target, outcome, width) {
  if (length(target$truth) > 1) {
    return(outcome)
  }
  if (loss$task != "numbers" || width == 1) {
    return(seq_len(width))
  }
  if (target$task == "classes") {
    return(2L)
  }
  level <- loss$quantile %||% 0.5
  column <- match(TRUE, abs(target$quantiles - level) < 1e-6)
  if (is.na(column)) {
    stop_pfi(
      "method",
      "Loss {.val {loss$name}} needs the quantile {level}, but the model predicts
       {target$quantiles}."
    )
  }
  column
}

# `source` says in words where the prediction comes from, and `hint` how to get probabilities.
check_loss_fits <- function(loss, target, baseline, source, hint = NULL) {
  fits <- loss$task %in% c(target$task, "any") && target$meaning %in% loss$accepts
  if (fits && target$meaning == "mean" && identical(loss$wants, loss_kinds$log_loss$wants)) {
    fits <- min(baseline) >= 0 && max(baseline) <= 1
  }
  # The probability of a 0/1 outcome is its expected value.
  is_expectation <- target$meaning == "probability" &&
    !is.factor(target$y[[1]]) &&
    identical(plain_label(target$classes), c("0", "1"))
  if (!fits && !(loss$task == "numbers" && is_expectation)) {
    stop_pfi(
      "method",
      "Loss {.val {loss$name}} does not fit {source}.",
      i = "The loss needs {describe_setting(loss$wants[1], loss$task)}.",
      i = "Here there are {describe_setting(target$meaning, target$task)}.",
      i = if (loss$wants[1] == "probability" && !is.null(hint)) "{hint}"
    )
  }
}

describe_setting <- function(meaning, task) {
  meanings <- c(
    mean = "numeric predictions",
    quantile = "quantiles",
    class = "classes",
    probability = "probabilities",
    score = "decision or link values",
    risk = "risks",
    time = "times"
  )
  outcomes <- c(
    numbers = "a numeric outcome",
    classes = "a class outcome",
    survival = "a Surv outcome"
  )
  paste(meanings[[meaning]], "for", outcomes[[task]])
}

# Gives `evaluate`, which scores encoded predictions, and whether it does so `per_row`.
bind_foreign <- function(loss, target, outcome, outputs, baseline, weights, as_matrix) {
  rows <- length(target$truth[[1]])
  y <- target$y[[outcome]]
  decode <- function(values) decode_prediction(values, target, outputs, as_matrix)
  if (loss$by_levels) {
    y <- factor(target_classes(target), target$levels)
    decode <- function(values) decode_by_levels(values, target, loss$wants[1] == "class")
  }
  sizes <- c(rows, 1)
  passed <- ties <- NULL
  evaluate <- function(values) {
    if (!is.null(ties)) {
      values <- from_core(core_level_ties(values, rows, ties))
    }
    answer <- loss$score(y, decode(as.vector(values)), passed)
    if (!(is.numeric(answer) || is.logical(answer)) || !length(answer) %in% sizes) {
      stop_pfi(
        "loss",
        "Loss {.val {loss$name}} must return one number, or one for each of {rows} rows, every
         time; it returned {describe(answer)}."
      )
    }
    as.double(answer)
  }
  sizes <- length(evaluate(baseline))
  if (sizes != rows && !is.null(weights)) {
    if (!loss$takes_weights) {
      stop_pfi(
        "loss",
        "To use {.arg weights}, loss {.val {loss$name}} must return a value for each row or take a
         {.arg weights} argument."
      )
    }
    passed <- weights
  }
  if (sizes != rows && target$meaning != "class" && loss$may_rank) {
    ties <- tie_rule(baseline, target$meaning, target$precision)
  }
  list(evaluate = evaluate, per_row = sizes == rows)
}

# Classes, or else probabilities, in the level order of the user's `y`.
decode_by_levels <- function(values, target, wants_class) {
  classes <- target$classes
  if (target$meaning == "class") {
    return(factor(classes[values + 1], target$levels))
  }
  shares <- decode_prediction(values, target, seq_along(classes), TRUE)
  if (wants_class) {
    factor(top_class(shares, classes), target$levels)
  } else {
    shares[, match(target$levels, classes)]
  }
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
      r2 = ,
      rsq = "It needs {.arg y} to vary.",
      mape = "It needs {.arg y} to have no zeros.",
      tweedie = paste0(
        if (loss$power != 0) "It needs positive predictions" else "It needs finite values",
        if (loss$power >= 2) " and a positive {.arg y}",
        if (loss$power >= 1 && loss$power < 2) ", and {.arg y} of zero or more",
        "."
      ),
      c_index = "It needs an event that comes before another row's time.",
      poisson_deviance = "It needs positive predictions, and {.arg y} of zero or more.",
      gamma_deviance = "It needs positive predictions and a positive {.arg y}.",
      if (!is.null(loss$event_class)) {
        "It needs rows of the event class, {.val {loss$event_class}}, and of the other in {.arg y}."
      } else if (loss$kernel != "foreign" && loss$task == "classes" && !loss$per_row) {
        "It needs at least two classes in {.arg y}."
      }
    )
  )
}
