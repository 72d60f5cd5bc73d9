# Random cases on which every engine must give what plain R gives. The models are in
# helper-differential-models.R, and plain R's losses in helper-differential-losses.R.

# Each kind of column, as a function of the number of rows.
column_kinds <- list(
  normal = function(n) rnorm(n),
  grid = function(n) round(rnorm(n) * 2) / 10,
  whole = function(n) sample(4L, n, TRUE),
  large = function(n) 1e6 + round(rnorm(n), 1),
  seconds = function(n) 1.7e9 + 3600 * sample(50, n, TRUE),
  small = function(n) 1e-6 * rnorm(n),
  logical = function(n) runif(n) < 0.5,
  factor = function(n) factor(rep_len(c("w", "u", "v"), n)[c(1:3, sample(n, n - 3))]),
  ordered = function(n) ordered(c(1:4, sample(4, n - 4, TRUE))),
  rare_level = function(n) factor(c("r", "q", "p", sample(c("q", "p"), n - 3, TRUE))),
  rare = function(n) replace(numeric(n), c(1, sample(n, 2)), 1),
  sparse = function(n) rnorm(n) * (runif(n) < 0.2),
  constant = function(n) rep(2, n)
)

pick <- function(...) {
  choices <- c(...)
  choices[[sample.int(length(choices), 1)]]
}

draw_outcome <- function(task, signal, shift) {
  n <- length(signal)
  classes <- function(labels) {
    cut(rank(signal + rlogis(n, 0, 0.6), ties.method = "first"), length(labels), labels)
  }
  switch(
    task,
    numbers = shift + round(signal + rnorm(n), pick(0, 8)),
    positive = exp(signal / 2 + rnorm(n, sd = 0.3)),
    counts = rpois(n, exp(signal / 2)),
    two = classes(c("stay", "churn")),
    many = classes(c("c", "a", "d", "b")[seq_len(pick(3, 4))]),
    survival = survival::Surv(ceiling(10 * rexp(n, exp(signal))), rbinom(n, 1, 0.8))
  )
}

# Permutations within the `strata`. If `exact`, they pair each row with each donor equally often,
# given that every stratum's size divides the largest.
draw_permutations <- function(strata, exact) {
  members <- split(seq_along(strata), strata)
  vapply(
    seq_len(if (exact) max(lengths(members)) else 3),
    function(shift) {
      move <- function(own) {
        own[if (exact) (seq_along(own) + shift) %% length(own) + 1 else sample.int(length(own))]
      }
      unsplit(lapply(members, move), strata)
    },
    integer(length(strata))
  )
}

# Data to fit an `entry` of `differential_models` on, and how to score it.
draw_case <- function(entry) {
  task <- pick(entry$tasks)
  exact <- runif(1) < 0.25
  fitted <- pick(40, 80, 150)
  rows <- if (exact) pick(3, 12, 30) else pick(3, 6, 30, 90, 150)
  # The first five kinds always give a library something to split on.
  kinds <- c(pick(names(column_kinds)[1:5]), sample(names(column_kinds), pick(1:4), TRUE))
  X <- as.data.frame(lapply(column_kinds[kinds], function(make) make(fitted + rows)))
  names(X) <- paste0(kinds, seq_along(kinds))
  effects <- scale(data.matrix(X))
  effects[is.nan(effects)] <- 0
  signal <- drop(pmin(pmax(effects, -2), 2) %*% runif(ncol(X), -1, 1))
  shift <- if (task == "numbers") pick(0, 0, 10, 1e3, 1e6, 1e9) else 0
  y <- draw_outcome(task, signal, shift)
  missing <- isTRUE(entry$missing) && runif(1) < 0.3
  if (missing) {
    X[] <- lapply(X, function(values) replace(values, runif(length(values)) < 0.1, NA))
  }
  train <- seq_len(fitted)
  test <- sample(fitted + rows, rows)
  strata <- if (runif(1) < 0.3) sample(rep(c("p", "q", "q"), rows / 3))
  groups <- as.list(rlang::set_names(names(X)))
  if (runif(1) < 0.4) {
    groups <- c(groups[1], list(pair = sample(names(X), 2), all = names(X)))
  }
  list(
    task = task,
    shift = shift,
    missing = missing,
    exact = exact,
    train = list(X = X[train, ], y = y[train], data = cbind(X, y = y)[train, ]),
    X = X[test, ],
    y = y[test],
    weights = switch(
      pick(1, 1, 2, 3),
      NULL,
      runif(rows, 0.1, 3),
      c(1, sample(0:3, rows - 1, TRUE))
    ),
    strata = strata,
    groups = groups,
    permutations = draw_permutations(strata %||% rep("all", rows), exact)
  )
}

describe_case <- function(case) {
  flags <- c(
    missing = case$missing,
    exact = case$exact,
    weights = !is.null(case$weights),
    strata = !is.null(case$strata),
    groups = !is.null(case$groups$all)
  )
  shift <- if (case$shift != 0) paste("mean", case$shift)
  toString(c(case$task, shift, paste(nrow(case$X), "rows"), names(case$X), names(which(flags))))
}

# The case of a `seed` for the model called `name`, with its `fit`: NULL if the library refuses.
differential_case <- function(name, seed) {
  entry <- differential_models[[name]]
  # The name takes part, or all models would meet the same few data sets.
  withr::local_seed(seed + 1e5 * (sum(utf8ToInt(name)) %% 1e4))
  case <- draw_case(entry)
  utils::capture.output(
    case$fit <- tryCatch(
      suppressMessages(suppressWarnings(entry$fit(case$train, case$task))),
      error = function(error) NULL
    )
  )
  case
}

# The untouched rows, and below them a copy for each group and permutation.
stacked_copies <- function(case) {
  X <- case$X
  copies <- lapply(unname(case$groups), function(columns) {
    apply(case$permutations, 2, simplify = FALSE, function(donors) {
      replace(X, columns, X[donors, columns, drop = FALSE])
    })
  })
  case$fit$prepare(vctrs::vec_rbind(X, !!!unlist(copies, recursive = FALSE)))
}

# How far the library's own predictions move with their batch. BLAS adds the last rows of a matrix
# in another order, and beside a mean of 1e9 that last bit is 1e-7.
library_rounding <- function(case) {
  predict <- function(X) suppressWarnings(case$fit$outputs$mean(X))
  if (is.null(case$fit$outputs$mean)) {
    return(0)
  }
  stacked <- utils::head(stacked_copies(case), 60)
  alone <- vapply(seq_len(nrow(stacked)), function(row) predict(stacked[c(row, row), ])[1], 1)
  max(abs(alone - predict(stacked)))
}

# For each loss that applies, its `baseline` and each group's `importance`, by the definition.
# All copies are predicted at once, where `brute_force()` would predict them again for each loss.
plain_results <- function(case) {
  rows <- nrow(case$X)
  stacked <- stacked_copies(case)
  outputs <- lapply(case$fit$outputs, function(predict) {
    values <- suppressMessages(suppressWarnings(predict(stacked)))
    vctrs::vec_chop(unname(values), sizes = rep(rows, nrow(stacked) / rows))
  })
  # A fit that diverged predicts nothing to compare.
  outputs <- Filter(function(values) all(is.finite(unlist(values))), outputs)
  # Nor does a mean count that is the square of a rounding error, which a deviance magnifies.
  if (case$task == "counts" && any(unlist(outputs$mean) > 0 & unlist(outputs$mean) < 1e-20)) {
    return(list())
  }
  if (length(case$fit$strata) > 0) {
    attr(case$y, "strata") <- case$X[[case$fit$strata]]
  }
  weights <- case$weights %||% rep(1, rows)
  results <- lapply(plain_losses, function(loss) {
    output <- intersect(loss$reads, names(outputs))[1]
    if (is.na(output) || (loss$whole && case$exact) || !loss$applies(case$y, weights)) {
      return(NULL)
    }
    predictions <- outputs[[output]]
    if (loss$ranks) {
      predictions <- lapply(predictions, plain_ties(predictions[[1]], output, case$fit$precision))
    }
    values <- suppressWarnings(vapply(predictions, loss$score, 1, y = case$y, w = weights))
    by_group <- matrix(values[-1], ncol(case$permutations))
    # Exact importance has one loss over all pairs, so a root comes last.
    after <- if (case$exact) loss$finish(colMeans(by_group)) else colMeans(loss$finish(by_group))
    importance <- loss$sign * (after - loss$finish(values[1]))
    if (all(is.finite(values))) list(baseline = loss$finish(values[1]), importance = importance)
  })
  Filter(Negate(is.null), results)
}

run_case <- function(case, losses, engine) {
  suppressMessages(suppressWarnings(pfi_importance(
    case$fit$model,
    case$fit$prepare(case$X),
    case$y,
    loss = lapply(plain_losses[losses], function(loss) loss$asked()),
    features_groups = case$groups,
    weights = case$weights,
    strata = case$strata,
    n_permutations = if (case$exact) Inf else 1,
    permutations = if (!case$exact) case$permutations,
    random_state = 1,
    n_jobs = 1,
    engine = engine
  )))
}

# The `faults` of one case, whether it was `compared`, and whether any of it went `native`.
check_case <- function(name, seed) {
  case <- differential_case(name, seed)
  expected <- if (!is.null(case$fit)) plain_results(case)
  if (length(expected) == 0) {
    return(list(faults = character(), compared = FALSE, native = FALSE))
  }
  native <- FALSE
  compare <- function() {
    called <- run_case(case, names(expected), "predict")
    auto <- run_case(case, names(expected), "auto")
    run <- glance(auto)[1, ]
    native <<- run$engine != "predict"
    is_same <- run$engine != "native" || identical(run_case(case, names(expected), "native"), auto)
    c(
      if (!is_same) "native differs from auto",
      differences(expected, called, auto, case$fit$precision, library_rounding(case))
    )
  }
  faults <- tryCatch(compare(), error = conditionMessage)
  label <- sprintf("check_case(\"%s\", %d) [%s]", name, seed, describe_case(case))
  list(faults = sprintf("%s: %s", label, faults), compared = TRUE, native = native)
}

# Where the results of "predict" and "auto" differ from the `expected` ones, or from each other.
# `rounding` is slow to measure, so is read only once plain R has shown a gap.
differences <- function(expected, called, auto, precision, rounding) {
  unlist(lapply(names(expected), function(loss) {
    plain <- unlist(expected[[loss]])
    own <- called$loss == loss
    values <- function(result) {
      c(baseline_loss(result)[[match(loss, names(expected))]], result$importance[own])
    }
    errors <- function(result) c(result$std_error[own], result$mc_error[own])
    differs <- function(what, a, b, tolerance) {
      gap <- max(0, abs(a - b)[!(is.na(a) & is.na(b))])
      size <- max(abs(plain), if (plain_losses[[loss]]$sign < 0) 1)
      if (!isTRUE(gap <= tolerance * size + 1e-15)) {
        sprintf("%s, %s: off by %.3g in %.3g", loss, what, gap, size)
      }
    }
    # xgboost rounds each sum to single precision, and the native engine does not. That moves a
    # smooth loss a little, but must not move a class or a rank.
    is_rounded <- precision == "single" && plain_losses[[loss]]$smooth
    tolerance <- if (is_rounded) 1e-4 else 1e-8
    from_plain <- function(tolerance) {
      differs("predict against plain R", values(called), plain, tolerance)
    }
    c(
      # Residuals are of size 1, so a loss moves by a small multiple of the predictions' rounding.
      if (!is.null(from_plain(1e-8))) from_plain(1e-8 + 10 * rounding),
      differs("auto against predict", values(auto), values(called), tolerance),
      differs("errors of auto against predict", errors(auto), errors(called), tolerance)
    )
  }))
}
