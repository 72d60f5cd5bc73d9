# `a` and `b` share `z`, which the model does not read, and `c` is apart.
chain <- function(rows) {
  z <- rnorm(rows)
  data <- data.frame(z, a = z + rnorm(rows), b = z + rnorm(rows), c = rnorm(rows))
  data.frame(data, y = 2 * data$a + data$b + data$c + rnorm(rows))
}
train <- withr::with_seed(1, chain(3000))
test <- withr::with_seed(2, chain(3000))
model <- lm(y ~ a + b + c, train)

relative <- function(set, ..., estimator = model, data = test) {
  CFI(estimator, conditioning_set = set, random_state = 1, ...) |> fit(train) |> importance(data)
}

test_that("the importance is twice the squared slope times the variance given the set", {
  expect_equal(relative("z")$importance, c(8, 2, 2), tolerance = 0.06)
  expect_equal(relative("b")$importance, c(12, 4, 2), tolerance = 0.06)
  expect_equal(
    relative(c("b", "c"), features_groups = list(both = c("a", "c")))$importance,
    14,
    tolerance = 0.06
  )
})

test_that("an empty set is PFI, and the full one is the default", {
  plain <- pfi_importance(model, test, random_state = 1)
  expect_equal(relative(character())[scale_columns], plain[scale_columns], ignore_attr = TRUE)
  expect_equal(relative("b")$importance[2], plain$importance[2])
  expect_equal(as.data.frame(relative(c("c", "a", "b"))), as.data.frame(relative(NULL)))
})

test_that("engines agree where drawn and swapped groups meet transformed columns", {
  curved <- lm(y ~ poly(a, 2) + exp(b / 4) + I(b * c), train)
  expect_native(curved, test[1:200, ], conditioning_set = "b", method_of = cfi_importance)
  expect_equal(relative("z", data = rev(test))$importance, relative("z")$importance)
})

test_that("the test adjusts for the set alone", {
  # `a` tells nothing of the outcome beyond `z`, but does beyond `c`.
  outcome <- function(data) transform(data, y = z^2 + z + c + (y - 2 * a - b - c))
  proxy <- lm(y ~ a + c, outcome(train))
  p_value <- function(set) relative(set, estimator = proxy, data = outcome(test))$p_value[1]
  expect_gt(p_value("z"), 0.05)
  expect_lt(p_value("c"), 1e-6)
  learner <- function(X, y) lm(y ~ a + c, data.frame(X, y))
  folded <- function(set) {
    cfi_importance(
      learner,
      outcome(test)[1:600, ],
      "y",
      conditioning_set = set,
      random_state = 1
    )$p_value[1]
  }
  expect_gt(folded("z"), 0.05)
  expect_lt(folded("c"), 1e-3)
})

test_that("a bad set is refused", {
  expect_error(CFI(model, conditioning_set = 1), "conditioning_set", class = "pfi_error_argument")
  expect_error(relative("nothing"), "nothing", class = "pfi_error_column")
  expect_error(relative("y"), "outcome", class = "pfi_error_column")
  expect_error(as_sobol(relative("z")), class = "pfi_error")
})

test_that("a result names its set, and is no Sobol index", {
  expect_output(print(relative(c("z", "b"))), "Given: z, b")
  expect_output(print(relative(character())), "Given: no column")
  learner <- function(X, y) lm(y ~ a + b + c, data.frame(X, y))
  folded <- cfi_importance(learner, test[1:200, ], "y", conditioning_set = "z", random_state = 1)
  expect_output(print(folded), "Given: z")
  expect_error(as_sobol(folded), "conditioning_set", class = "pfi_error_argument")
})
