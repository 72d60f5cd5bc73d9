# Ties a loss to a target, in the form that the core reads.

# One bound loss for each outcome or time. `baseline` is the encoded prediction for the untouched
# data, and `as_matrix` says that a loss written in R gets a column for each of two classes.
bind_loss <- function(loss, target, baseline, weights, as_matrix = FALSE) {
  if (!is.null(weights) && !is.null(loss$if_weighted)) {
    loss <- replace(loss$if_weighted, "name", loss$name)
  }
  loss <- bind_average(loss, target, weights)
  ties <- if (isFALSE(loss$per_row)) tie_rule(baseline, target$meaning, target$precision)
  bind_one <- function(outcome, timed) {
    own <- list(
      outcome = target$outcomes[outcome],
      meaning = target$meaning,
      truth = target$truth[[outcome]],
      events = target$events,
      starts = target$starts,
      strata = target$strata,
      n_classes = length(target$classes),
      outputs = loss_outputs(loss, target, outcome, NCOL(baseline))
    )
    own[names(timed)] <- timed
    further <- if (loss$kernel == "foreign") {
      bind_foreign(loss, target, outcome, own$outputs, baseline, weights, as_matrix)
    } else if (!loss$per_row) {
      list(ties = ties)
    }
    c(loss, own, further)
  }
  Map(bind_one, seq_along(target$truth), bind_times(loss, target, weights))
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
      i = if (loss$wants[1] %in% c("probability", "survival") && !is.null(hint)) "{hint}",
      i = if (loss$task == "survival") survival_hint(target)
    )
  }
}

# What to do when a loss does not fit a survival `target`.
survival_hint <- function(target) {
  if (target$task == "censored") {
    "Give a {.arg loss} of your own, as {.code function(y, prediction)}."
  } else if (target$meaning == "columns") {
    "For survival probabilities, give a loss with times, such as {.fn survival_brier_score}. For a
     risk, give {.code method = function(estimator, X)} that returns one number for each row."
  } else if (target$meaning %in% c("risk", "time")) {
    "{.code method = function(estimator, X, times)} can give the probabilities of survival."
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
    time = "times",
    survival = "survival probabilities",
    columns = "columns of numbers"
  )
  outcomes <- c(
    numbers = "a numeric outcome",
    classes = "a class outcome",
    survival = "a Surv outcome",
    censored = "a Surv outcome with competing risks, or left or interval censoring"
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
  score <- loss$score
  if (loss$by_time) {
    score <- function(...) loss$score(..., times = sort(loss$times)[outputs])
  }
  sizes <- c(rows, 1)
  passed <- ties <- NULL
  evaluate <- function(values) {
    if (!is.null(ties)) {
      values <- from_core(core_level_ties(values, rows, ties))
    }
    answer <- score(y, decode(as.vector(values)), passed)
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
      c_index_ipcw = ,
      cumulative_dynamic_auc = ,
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
