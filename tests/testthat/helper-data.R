# Optional packages may be missing for users, but never in the project's own runs.
needs <- function(...) {
  for (package in c(...)) {
    if (nzchar(Sys.getenv("PFI_REQUIRE_ALL"))) {
      suppressMessages(loadNamespace(package))
    } else {
      skip_if_not_installed(package)
    }
  }
}

# Numbers on a coarse grid, so that many fall exactly on split points, and two factors.
mixed_data <- function(rows = 120, seed = 1, missing = FALSE) {
  withr::local_seed(seed)
  data <- data.frame(
    a = round(rnorm(rows) * 4) / 4,
    b = runif(rows, 0.5, 3),
    k = sample(1:6, rows, TRUE),
    f = factor(sample(c("u", "v", "w", "x"), rows, TRUE)),
    o = factor(sample(c("lo", "mid", "hi"), rows, TRUE), c("lo", "mid", "hi"), ordered = TRUE)
  )
  signal <- 2 * data$a + data$b * (data$f %in% c("u", "x")) + data$k / 3 + as.integer(data$o)
  data$y <- signal + rnorm(rows)
  data$count <- rpois(rows, exp(signal / 5))
  data$two <- factor(ifelse(data$y > median(data$y), "yes", "no"))
  data$three <- cut(data$y, quantile(data$y, 0:3 / 3), c("c", "a", "b"), include.lowest = TRUE)
  for (name in if (missing) c("a", "b", "f")) {
    data[[name]][sample(rows, rows / 8)] <- NA
  }
  data
}

mixed_features <- c("a", "b", "k", "f", "o")

numeric_part <- function(data) {
  data.matrix(data[mixed_features], rownames.force = FALSE)
}

some_permutations <- function(rows, count = 3, seed = 1) {
  withr::with_seed(seed, replicate(count, sample.int(rows)))
}

# Together, the cyclic shifts pair every row with every donor once.
all_shifts <- function(rows) {
  outer(seq_len(rows), seq_len(rows), function(row, shift) (row + shift) %% rows + 1L)
}

rotate_levels <- function(values) {
  factor(values, c(levels(values)[-1], levels(values)[1]), ordered = FALSE)
}

# Friedman's first problem, on uniform features.
friedman <- function(rows, columns = 6, seed = 1) {
  withr::local_seed(seed)
  X <- matrix(runif(rows * columns), rows, dimnames = list(NULL, paste0("x", seq_len(columns))))
  y <- 10 * sin(pi * X[, 1] * X[, 2]) + 20 * (X[, 3] - 0.5)^2 + 10 * X[, 4] + 5 * X[, 5]
  data.frame(X, y = y + rnorm(rows))
}

# Gaussian features, the first `correlated` of them correlated `rho`, and a linear outcome.
linear_data <- function(rows, slopes, correlated = 0, rho = 0.9, noise = 1) {
  X <- matrix(
    rnorm(rows * length(slopes)),
    rows,
    dimnames = list(NULL, paste0("x", seq_along(slopes)))
  )
  X[, seq_len(correlated)] <- sqrt(1 - rho) * X[, seq_len(correlated)] + sqrt(rho) * rnorm(rows)
  data.frame(X, y = drop(X %*% slopes) + noise * rnorm(rows))
}

linear_learner <- function(X, y) lm(y ~ ., data.frame(X, y))

# For a model that is meant to be bad.
despite_baseline <- function(code) {
  suppressWarnings(code, classes = "pfi_warning_baseline")
}
