# Data with a known answer, and the learners that the simulations fit to them.

samples <- as.integer(Sys.getenv("PFI_SAMPLES", 200))
percent <- function(shares, names) setNames(sprintf("%.1f%%", 100 * shares), names)

# Gaussian features, the first `correlated` of them correlated `rho`.
gaussian_data <- function(rows, slopes, correlated = 0, rho = 0.9, feature = rnorm) {
  names <- paste0("x", seq_along(slopes))
  X <- matrix(feature(rows * length(slopes)), rows, dimnames = list(NULL, names))
  X[, seq_len(correlated)] <- sqrt(1 - rho) * X[, seq_len(correlated)] + sqrt(rho) * rnorm(rows)
  data.frame(X, y = drop(X %*% slopes) + rnorm(rows))
}

slopes <- c(1, 0.3, 0)
kinds <- c("Strong", "Weak", "Null")

with_outcome <- function(data, outcome) replace(data, "y", list(outcome(data$y)))

# 50 subjects in 750 rows. Half of the variance of each feature, and of the noise, is theirs.
clustered <- function(rows) {
  subject <- sort(rep_len(seq_len(rows / 15), rows))
  shared <- function() (rnorm(rows) + rnorm(max(subject))[subject]) / sqrt(2)
  X <- cbind(x1 = shared(), x2 = rnorm(max(subject))[subject], x3 = shared())
  data.frame(X, y = drop(X %*% slopes) + shared(), subject)
}

covers <- function(result, truth) result$conf_low <= truth & truth <= result$conf_high

# `x3` is the null feature, `x4` has slope 0.5, and the others and `e` are standard normal.
derived <- function(x3, mean, outcome = function(mean) mean + rnorm(length(mean))) {
  formulas <- list(x3 = substitute(x3), mean = substitute(mean))
  function(rows) {
    data <- as.data.frame(matrix(rnorm(rows * 6), rows, dimnames = list(NULL, paste0("x", 1:6))))
    values <- lapply(formulas, eval, c(data, list(e = rnorm(rows), rows = rows)))
    data$x3 <- values$x3
    cbind(data[1:5], y = outcome(values$mean + 0.5 * data$x4))
  }
}

two_classes <- function(mean) factor(mean + rlogis(length(mean)) > 0)
three_classes <- function(mean) cut(mean + rlogis(length(mean)), c(-Inf, -1, 1, Inf), letters[1:3])

# nolint start: object_usage_linter.
development_designs <- list(
  "0.9 x1" = derived(0.9 * x1 + 0.44 * e, 1.5 * x1 + 0.5 * x2),
  "x1 x2" = derived(x1 * x2 + 0.5 * e, x1 * x2 + 0.5 * x1),
  "max(x1, x2)" = derived(pmax(x1, x2) + 0.3 * e, 1.5 * pmax(x1, x2)),
  "spread exp(0.8 x1)" = derived(exp(0.8 * x1) * e, x1 + 0.5 * x1^2 + 0.5 * x2),
  "zero or lognormal" = derived(
    rbinom(rows, 1, plogis(2 * x1)) * exp(0.7 * x2 + 0.5 * e),
    x1 + x2 + 0.5 * x1 * x2
  ),
  "x1 + x2 as a factor" = derived(cut(x1 + x2 + 0.7 * e, c(-Inf, -1:1, Inf)), 1.5 * sin(x1 + x2)),
  "radius" = derived(sqrt(x1^2 + x2^2) + 0.3 * e, 1.5 * sqrt(x1^2 + x2^2)),
  "abs(x1 - 2 x2)" = derived(abs(x1 - 2 * x2) + 0.5 * e, abs(x1 - 2 * x2)),
  "three tanh" = derived(
    4 * tanh(x1) * tanh(x2) * tanh(x4) + 0.5 * e,
    4 * tanh(x1) * tanh(x2) * tanh(x4) + 0.5 * x1
  ),
  "x1 x2, two classes" = derived(x1 * x2 + 0.5 * e, 1.5 * x1 * x2 + 0.5 * x1, two_classes)
)

# Nothing in the method was chosen on these.
fresh_designs <- list(
  "ratio" = derived(x1 / (1 + exp(x2)) + 0.2 * e, 2 * x1 / (1 + exp(x2))),
  "median of three" = derived(
    pmax(pmin(x1, x2), pmin(pmax(x1, x2), x5)) + 0.3 * e,
    1.5 * pmax(pmin(x1, x2), pmin(pmax(x1, x2), x5))
  ),
  "flag for a corner" = derived(factor(pmin(x1, x2) + 0.3 * e > 0), 2 * plogis(4 * pmin(x1, x2))),
  "sin(x1 + x2 + x5)" = derived(sin(x1 + x2 + x5) + 0.4 * e, 1.5 * sin(x1 + x2 + x5)),
  "max(x1, x2), three classes" = derived(
    pmax(x1, x2) + 0.3 * e,
    2 * pmax(x1, x2) - 1,
    three_classes
  )
)
# nolint end

linear <- function(X, y) {
  if (nlevels(y) > 2) {
    return(nnet::multinom(y ~ ., data.frame(X, y), trace = FALSE))
  }
  if (is.factor(y)) glm(y ~ ., binomial, data.frame(X, y)) else lm(y ~ ., data.frame(X, y))
}

forest <- function(X, y, ...) {
  ranger::ranger(x = X, y = y, num.trees = 50, probability = is.factor(y), num.threads = 1, ...)
}

booster <- function(X, y) {
  xgboost::xgboost(
    X,
    y,
    nrounds = 30,
    max_depth = 3,
    learning_rate = 0.2,
    max_bin = 64,
    nthreads = 1
  )
}

learners <- list(lm = linear, ranger = forest, xgboost = booster)

# Real features, and a function that gives them an outcome that depends on a third of them.
real_covariates <- function(X) {
  X <- droplevels(na.omit(as.data.frame(X)))
  function() {
    real <- sample(names(X), ncol(X) %/% 3)
    # Ranks keep one outlier from being the whole signal.
    z <- sapply(X[real], function(values) scale(rank(xtfrm(values))))
    mean <- 0.5 * (rowSums(z) + z[, 1] * z[, 2] + abs(z[, 3]))
    rows <- sample(nrow(X), min(nrow(X), 1000))
    data <- cbind(X, y = mean + rnorm(nrow(X)))[rows, ]
    list(halves = split(data, seq_along(rows) %% 2), is_null = !names(X) %in% real)
  }
}

real_designs <- function() {
  ames <- c(
    "Gr_Liv_Area",
    "First_Flr_SF",
    "Total_Bsmt_SF",
    "Lot_Area",
    "Lot_Frontage",
    "Year_Built",
    "Year_Remod_Add",
    "Garage_Area",
    "Garage_Cars",
    "TotRms_AbvGrd",
    "Bldg_Type",
    "Central_Air"
  )
  credit <- modeldata::credit_data
  lapply(
    list(
      ames = modeldata::ames[ames],
      credit_data = credit[!credit$Home %in% "ignore" & credit$Marital != "divorced", -1],
      Boston = MASS::Boston[-14]
    ),
    real_covariates
  )
}
