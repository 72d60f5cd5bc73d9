#' @export
pfi_adapter.lgb.Booster <- function(estimator, ...) {
  packages <- use_library("lightgbm")
  header <- strsplit(estimator$save_model_to_string(num_iteration = 1L), "\n", fixed = TRUE)[[1]]
  words <- function(key) {
    line <- header[match(TRUE, startsWith(header, key))]
    strsplit(substring(line, nchar(key) + 1), " ", fixed = TRUE)[[1]]
  }
  objective <- words("objective=")
  count <- if (objective[1] %in% "binary") 2 else as.integer(words("num_class="))
  labels <- estimator$data_processor$factor_levels
  classes <- if (count > 1) labels %||% code_labels(count)
  own_response <- adapter_predict(type = "response", ...)
  own_raw <- adapter_predict(type = "raw", ...)
  # The library never adds an initial score.
  raw <- function(estimator, X, offset = 0) own_raw(estimator, X) + offset
  # This objective predicts an intensity, and the outcome is whether anything happened.
  is_intensity <- objective[1] %in% "cross_entropy_lambda"
  response <- function(estimator, X, offset = NULL) {
    if (!is.null(offset)) {
      lightgbm_inverse(objective, header)(raw(estimator, X, offset))
    } else if (is_intensity) {
      -expm1(-own_response(estimator, X))
    } else {
      own_response(estimator, X)
    }
  }
  meaning <- if (is.null(classes)) lightgbm_meaning(objective[1]) else "class"
  names <- words("feature_names=")
  new_pfi_adapter(
    predict = if (is.null(classes)) response,
    predict_proba = if (!is.null(classes)) response,
    decision_function = raw,
    meaning = meaning,
    quantiles = if (meaning == "quantile") as.double(sub("]", "", words("[alpha: "), fixed = TRUE)),
    classes = classes,
    coded = is.null(labels),
    inputs = adapter_matrix(names, made_up = paste0("Column_", seq_along(names) - 1)),
    offset = adapter_offset(needed = had_init_score(estimator)),
    trained_on = lightgbm_trained_on(header, classes, raw),
    packages = packages,
    native = function(estimator, X, method) {
      native_trees(
        estimator$save_model_to_string(),
        "lightgbm",
        link = if (is_intensity) "logistic"
      )
    }
  )
}

# `header` ends with the first round of trees. Until it is saved, a booster also holds its outcome.
lightgbm_trained_on <- function(header, classes, raw) {
  training_check(function(estimator, X, y) {
    y <- outcome_numbers(y, classes, first = 0)
    numbers <- function(key) {
      lines <- substring(header[startsWith(header, key)], nchar(key) + 1)
      lapply(strsplit(sub("]", "", lines, fixed = TRUE), " ", fixed = TRUE), as.double)
    }
    grew <- function() {
      trees <- Map(
        function(value, weight) list(leaf = seq_along(value) - 1, value = value, weight = weight),
        numbers("leaf_value="),
        numbers("leaf_weight=")
      )
      leaves <- stats::predict(estimator, X, type = "leaf", num_iteration = 1L)
      grew_trees(trees, leaves, y, 0, !is.null(classes))
    }
    recorded <- lightgbm_info(estimator)$label
    if (!is.null(recorded)) {
      follows <- function() is.null(classes) && follows_outcome(raw(estimator, X), y)
      return(holds_outcome(as.vector(recorded), y, follows() || grew()))
    }
    if (sum(numbers("leaf_count=")[[1]]) == length(y) && has_first_range(header, X) && grew()) TRUE
  })
}

# Whether the first column that has a recorded range spans just that in `X`.
has_first_range <- function(header, X) {
  line <- header[match(TRUE, startsWith(header, "feature_infos="))]
  infos <- strsplit(sub("feature_infos=", "", line, fixed = TRUE), " ", fixed = TRUE)[[1]]
  position <- match(TRUE, startsWith(infos, "["))
  limits <- as.double(strsplit(gsub("[][]", "", infos[position]), ":", fixed = TRUE)[[1]])
  # The library may count a zero that no row has.
  all(limits == 0 | row_keys(limits) == row_keys(range(column_values(X, position), na.rm = TRUE)))
}

lightgbm_meaning <- function(objective) {
  if (objective %in% c("lambdarank", "rank_xendcg")) {
    "score"
  } else if (objective %in% "quantile") {
    "quantile"
  } else if (objective %in% c("custom", NA)) {
    "unknown"
  } else {
    "mean"
  }
}

# The inverse link that the words of the `objective` line name.
lightgbm_inverse <- function(objective, header) {
  if ("average_output" %in% header || any(objective == "sqrt")) {
    stop_pfi(
      "offset",
      "This kind of lightgbm model cannot be given an {.arg offset}.",
      i = method_hint
    )
  }
  slope <- c(as.double(sub("sigmoid:", "", grep("^sigmoid:", objective, value = TRUE))), 1)[1]
  switch(
    objective[1],
    binary = ,
    multiclassova = ,
    cross_entropy = ,
    cross_entropy_lambda = function(scores) inverse_links$logistic(slope * scores),
    multiclass = inverse_links$softmax,
    poisson = ,
    gamma = ,
    tweedie = exp,
    identity
  )
}

# Only the training set shows it, and a model holds that only in the session that fitted it.
had_init_score <- function(estimator) {
  any(lightgbm_info(estimator)$init_score != 0)
}

lightgbm_info <- function(estimator) {
  estimator$.__enclos_env__$private$train_set$.__enclos_env__$private$info
}
