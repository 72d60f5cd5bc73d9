# Checks a model against the library's own `predict(X)`, on `data` as it was in training. pfi gets
# the same rows with rotated levels and reversed columns, and finds the outcome `y` unless `give_y`.
expect_library <- function(
  model,
  data,
  y,
  features,
  predict,
  reference_loss = plain_mse,
  engine = "native",
  ...,
  give_y = FALSE,
  tolerance = 1e-8
) {
  permutations <- some_permutations(nrow(data), 2)
  expected <- brute_force(predict, data, y, reference_loss, permutations, features)
  expect_gt(max(expected), 0)
  X <- data
  if (is.data.frame(X)) {
    is_rotated <- vapply(X, function(x) is.factor(x) && !is.ordered(x), TRUE)
    X[is_rotated] <- lapply(X[is_rotated], rotate_levels)
  }
  X <- X[, rev(seq_len(ncol(X)))]
  for (asked in c("auto", if (engine != "predict") "predict")) {
    expect_no_warning(
      result <- suppressMessages(pfi_importance(
        model,
        X,
        if (give_y) y,
        permutations = permutations,
        engine = asked,
        ...
      ))
    )
    expect_setequal(result$feature, features)
    expect_equal(
      result$importance[match(features, result$feature)],
      expected,
      tolerance = tolerance
    )
    expect_equal(baseline_loss(result), reference_loss(y, predict(data)), tolerance = tolerance)
    expect_engine(result, if (asked == "auto") engine else "predict")
  }
}

# Rows with a missing `a` leave, and the others score as they would alone.
expect_drops_missing <- function(model, data, ...) {
  holed <- transform(data, a = replace(data$a, 1:5, NA))
  expect_equal(
    run_briefly(model, holed, ...)$importance,
    run_briefly(model, data[-(1:5), ], ...)$importance
  )
}

expect_knows_rows <- function(model, train, test, outcome = NULL) {
  on_training <- function(data) {
    result <- run_briefly(model, data, if (!is.null(outcome)) data[[outcome]])
    any(grepl("training rows, so", utils::capture.output(print(result)), fixed = TRUE))
  }
  expect_true(on_training(train[rev(seq_len(nrow(train))), ]))
  expect_false(on_training(test))
}

# `outcome_data()` with twenty subjects, each with an intercept and a slope of its own.
subject_data <- function(seed = 1) {
  data <- outcome_data(seed = seed)
  data$subject <- factor(rep_len(LETTERS[1:20], nrow(data)))
  own <- sin(as.integer(data$subject)) + cos(3 * as.integer(data$subject)) * data$b
  data$y <- log(data$y) + own + (data$site == "q")
  data$count <- withr::with_seed(seed, rpois(nrow(data), data$exposure * exp(data$y / 2)))
  data$misses <- rep_len(1:4, nrow(data))
  data
}

# Some libraries look for their own functions on the search path. Attaching a whole package would
# leave its dependencies there, and rms's mask functions of base R.
local_attached <- function(package, names, frame = parent.frame()) {
  functions <- lapply(rlang::set_names(names), getExportedValue, ns = package)
  withr::local_environment(
    list2env(functions),
    name = paste0("functions:", package),
    warn.conflicts = FALSE,
    .local_envir = frame
  )
}

local_rms <- function(frame = parent.frame()) {
  local_attached("rms", c("rcs", "pol", "lsp", "catg", "scored", "strat", "%ia%"), frame)
  local_attached("survival", "Surv", frame)
}

fit_earth <- function(...) {
  local_attached("earth", "contr.earth.response")
  suppressWarnings(earth::earth(...))
}

# It warns as it loads if TMB has been updated since it was built.
needs_glmmtmb <- function() suppressWarnings(needs("glmmTMB"))
