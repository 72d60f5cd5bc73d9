# Reads the `loss` argument. A loss is a list of:
# * `name`, and `kernel`: the core's name for it, or "foreign" for one written in R.
# * `task`: "numbers", "classes", "survival" or "any".
# * `forms`: the forms of prediction that it takes, best first.
# * `is_score`: whether higher is better.
# * `per_row`: whether it is a mean over rows, or derived from one.

loss_kinds <- local({
  kind <- function(task, forms, is_score = FALSE, per_row = TRUE) {
    list(task = task, forms = forms, is_score = is_score, per_row = per_row)
  }
  numbers <- kind("numbers", c("value", "decision"))
  probabilities <- kind("classes", c("probability", "value"))
  labels <- c("class", "probability")
  list(
    mse = numbers,
    rmse = numbers,
    mae = numbers,
    r2 = kind("numbers", numbers$forms, is_score = TRUE),
    pinball = numbers,
    poisson_deviance = numbers,
    gamma_deviance = numbers,
    log_loss = probabilities,
    brier = probabilities,
    error_rate = kind("classes", labels),
    accuracy = kind("classes", labels, is_score = TRUE),
    balanced_accuracy = kind("classes", labels, is_score = TRUE),
    auc = kind("classes", c("probability", "decision", "value"), is_score = TRUE, per_row = FALSE),
    hinge = kind("classes", "decision"),
    c_index = kind("survival", c("decision", "value"), is_score = TRUE, per_row = FALSE)
  )
})

builtin_loss <- function(
  kernel,
  quantile = NULL,
  name = paste(c(kernel, quantile), collapse = "_")
) {
  c(list(name = name, kernel = kernel, quantile = quantile %||% 0.5), loss_kinds[[kernel]])
}

# `score` is `function(y, prediction, weights)`.
foreign_loss <- function(name, score, task, forms, is_score = FALSE, takes_weights = TRUE) {
  list(
    name = name,
    kernel = "foreign",
    score = score,
    task = task,
    forms = forms,
    is_score = is_score,
    takes_weights = takes_weights
  )
}

# The `loss` argument as a list fit for saving: built-in losses become plain data,
# and the user's functions stay as they are.
store_losses <- function(loss) {
  if (is.null(loss)) {
    return(NULL)
  }
  if (inherits(loss, "metric_set")) {
    return(attr(loss, "metrics"))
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
    if (!is.function(one)) {
      check_choice(one, "loss", names(loss_kinds), also = "or a function")
      one <- loss_function(one)
    }
    stats::setNames(list(attr(one, "pfi_loss") %||% one), rlang::names2(losses)[index])
  })
  do.call(c, stored)
}

# The losses that `store_losses()` kept, with distinct names.
load_losses <- function(stored) {
  losses <- Map(
    function(one, name) {
      loss <- if (!is.function(one)) {
        builtin_loss(one$kernel, one$quantile)
      } else if (inherits(one, "metric")) {
        yardstick_loss(one)
      } else {
        function_loss(one)
      }
      if (nzchar(name)) replace(loss, "name", name) else loss
    },
    unname(stored),
    rlang::names2(stored)
  )
  names <- make.unique(vapply(losses, `[[`, "", "name"), sep = "_")
  Map(replace, losses, "name", names)
}

function_loss <- function(user_function) {
  arguments <- names(formals(args(user_function)))
  if (length(arguments) < 2 && !"..." %in% arguments) {
    stop_pfi(
      "argument",
      "A function in {.arg loss} must take {.arg y} and {.arg prediction}, not {length(arguments)}
       argument{?s}."
    )
  }
  takes_weights <- "weights" %in% arguments
  score <- function(y, prediction, weights) {
    if (is.null(weights)) {
      user_function(y, prediction)
    } else {
      user_function(y, prediction, weights = weights)
    }
  }
  forms <- c("value", "class", "probability", "decision")
  foreign_loss("custom", score, "any", forms, takes_weights = takes_weights)
}

default_loss <- function(target) {
  builtin_loss(
    if (!is.null(target$events)) {
      "c_index"
    } else if (is.null(target$classes)) {
      "mse"
    } else {
      switch(target$form, class = "error_rate", "log_loss")
    }
  )
}

# The method to call: the user's, or the first that serves every one of `losses`.
choose_method <- function(method, losses, adapter) {
  if (is.function(method)) {
    return("function")
  }
  offered <- names(Filter(Negate(is.null), adapter[method_names]))
  if (!is.null(method) && !method %in% offered) {
    stop_pfi(
      "method",
      "This model has no {.val {method}} method; it offers {.val {offered}}.",
      i = if (method == "predict_proba") adapter$probability_hint
    )
  }
  forms <- Reduce(intersect, lapply(losses, `[[`, "forms"), right = TRUE)
  if (length(losses) == 0) {
    forms <- "probability"
  }
  serving <- c(
    value = "predict",
    class = "predict",
    probability = "predict_proba",
    decision = "decision_function"
  )[forms]
  method %||% c(intersect(serving, offered), offered)[[1]]
}

method_names <- c("predict", "predict_proba", "decision_function")
