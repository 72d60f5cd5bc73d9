data <- mixed_data()

test_that("with_other_features() adds the model's other features, for any method", {
  model <- lm(y ~ a + b + k + f, data)
  groups <- with_other_features(list(pair = c(1, 3)))
  spelt <- list(pair = c("a", "k"), b = "b", f = "f")
  expect_same <- function(method, estimator, ...) {
    run <- function(groups) method(estimator, ..., features_groups = groups, random_state = 1)
    expect_identical(as.data.frame(run(groups)), as.data.frame(run(spelt)))
  }
  expect_same(pfi_importance, model, data)
  expect_same(cfi_importance, model, data)
  expect_same(loco_importance, linear_learner, data[c("a", "b", "k", "f", "y")], "y")
  expect_identical(with_other_features(groups), groups)
  clash <- with_other_features(list(b = "a"))
  expect_error(pfi_importance(model, data, features_groups = clash), "both a group and a feature")
  expect_error(with_other_features("a"), class = "pfi_error_argument")
  expect_error(with_other_features(list("a")), "name")
})

test_that("a model matrix is grouped by its terms, and scores as its factors do", {
  X <- model.matrix(~ a + f + two + poly(b, 2) + a:o, data)
  expect_identical(
    one_hot_groups(X),
    list(
      f = c("fv", "fw", "fx"),
      two = "twoyes",
      `poly(b, 2)` = c("poly(b, 2)1", "poly(b, 2)2"),
      `a:o` = c("a:o.L", "a:o.Q")
    )
  )
  X <- model.matrix(~ a + f, data)
  groups <- with_other_features(one_hot_groups(X))
  encoded <- lm(data$y ~ ., data.frame(X[, -1]))
  expect_equal(
    pfi_importance(encoded, X, data$y, features_groups = groups, random_state = 1)$importance,
    pfi_importance(lm(y ~ f + a, data), data, random_state = 1)$importance
  )
  expect_error(one_hot_groups(X[, -1]), "variables")
  expect_error(one_hot_groups(model.matrix(~a, data)), "no columns")
})

test_that("names are grouped only where they leave no doubt", {
  names <- c("home_own", "home_rent", "home_type_semi.detached", "home_type_flat", "age")
  expect_error(one_hot_groups(names), "variables")
  expect_identical(one_hot_groups(names, "home_type", "_"), list(home_type = names[3:4]))
  expect_error(one_hot_groups(names, c("home", "home_type"), "_"), "more than one")
  expect_error(one_hot_groups(names, "job"), "job")
  factors <- data.frame(home = c("own", "rent"), home_type = c("flat", "semi detached"), age = 1:2)
  expect_identical(
    one_hot_groups(names, factors, "_"),
    list(home = names[1:2], home_type = names[3:4])
  )
  X <- data.frame(f_u = c(1, 0, 0), f_v = c(0, 1, NA))
  expect_identical(one_hot_groups(X, "f"), list(f = names(X)))
  expect_error(one_hot_groups(cbind(X, f_score = c(0, 0, 2)), "f"), "one-hot")
  expect_error(one_hot_groups(cbind(X, flag = c(1, 0, 0)), "f"), "one-hot")
  expect_error(one_hot_groups(1:3), class = "pfi_error_argument")
})

test_that("a recipe's dummies are grouped under the names that it gives them", {
  needs("recipes")
  recipe <- recipes::recipe(y ~ a + f + o, data) |>
    recipes::step_dummy(f, one_hot = TRUE, naming = function(var, lvl, ...) paste0("is_", lvl)) |>
    recipes::step_dummy(o) |>
    recipes::step_rm(is_w)
  expect_error(one_hot_groups(recipe), "trained")
  expect_identical(
    one_hot_groups(recipes::prep(recipe)),
    list(f = c("is_u", "is_v", "is_x"), o = c("o_1", "o_2"))
  )
})
