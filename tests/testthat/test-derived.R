train <- transform(mixed_data(seed = 2), y = exp(y / 4))
test <- transform(mixed_data(), y = exp(y / 4))
score_derived <- function(workflow, X = test, ...) {
  do.call(pfi_importance, c(derived_columns(workflow, X), list(..., random_state = 1)))
}

test_that("derived columns score as the model inside does, with the outcome on its scale", {
  needs("parsnip", "recipes", "workflows")
  recipe <- recipes::recipe(y ~ a + b + k + f, train) |>
    recipes::step_log(y, skip = TRUE) |>
    recipes::step_pca(a, b, k, num_comp = 2) |>
    recipes::step_dummy(f)
  fitted <- fit(workflows::workflow(recipe, parsnip::linear_reg()), train)
  trained <- recipes::prep(recipe)
  baked <- transform(recipes::bake(trained, test), y = log(y))
  expected <- pfi_importance(lm(y ~ ., recipes::bake(trained, NULL)), baked, random_state = 1)
  result <- score_derived(fitted, engine = "native")
  expect_identical(result$feature, c("PC1", "PC2", "f_v", "f_w", "f_x"))
  expect_equal(as.data.frame(result), as.data.frame(expected))
  expect_equal(baseline_loss(result), mean((log(test$y) - predict(fitted, test)$.pred)^2))
  grouped <- score_derived(fitted, features_groups = one_hot_groups(fitted))
  raw <- pfi_importance(fitted, test, features_groups = "f", random_state = 1)
  expect_equal(grouped$importance, raw$importance)
  expect_output(print(score_derived(fitted, train)), "training rows")
  expect_error(
    derived_columns(fitted, test[names(test) != "y"]),
    "must hold the workflow's outcome"
  )
  expect_error(derived_columns(workflows::workflow(), test), class = "pfi_error_unfitted")
  expect_error(derived_columns(trained, test), class = "pfi_error_argument")
})

test_that("derived columns keep a workflow's threshold, model formula and sparse matrix", {
  needs("parsnip", "recipes", "workflows", "tailor", "xgboost")
  expect_baseline <- function(workflow, ...) {
    fitted <- fit(workflow, train)
    own <- baseline_loss(pfi_importance(fitted, test, n_permutations = 1, ...))
    expect_equal(baseline_loss(score_derived(fitted, n_permutations = 1, ...)), own)
  }
  threshold <- tailor::adjust_probability_threshold(tailor::tailor(), 0.9)
  classifier <- workflows::workflow(two ~ a + f, parsnip::logistic_reg(), threshold)
  expect_baseline(classifier, loss = c("accuracy", "log_loss"))
  recipe <- recipes::step_dummy(recipes::recipe(y ~ a + f, train), f)
  workflow <- workflows::workflow(recipe)
  expect_baseline(workflows::add_model(workflow, parsnip::linear_reg(), formula = log(y) ~ .))
  sparse <- hardhat::default_recipe_blueprint(composition = "dgCMatrix")
  booster <- parsnip::set_engine(
    parsnip::boost_tree("regression", trees = 3),
    "xgboost",
    nthread = 1
  )
  expect_baseline(workflows::add_recipe(
    workflows::workflow(spec = booster),
    recipe,
    blueprint = sparse
  ))
  recipe <- recipes::step_dummy(recipes::recipe(y ~ a + f, train), f, sparse = "yes")
  expect_baseline(workflows::workflow(recipe, booster))
})

test_that("a recipe that drops rows is refused", {
  needs("parsnip", "recipes", "workflows")
  recipe <- recipes::step_filter(recipes::recipe(y ~ a, train), a > 0, skip = FALSE)
  fitted <- fit(workflows::workflow(recipe, parsnip::linear_reg()), train)
  expect_error(derived_columns(fitted, test), class = "pfi_error_data")
})

test_that("the columns of a sparse tibble are really shuffled", {
  needs("parsnip", "recipes", "workflows", "sparsevctrs", "xgboost")
  # Two groups share a batch, so that each is written into a part of its columns.
  recipe <- recipes::step_dummy(recipes::recipe(y ~ a + f + two, train), f, two, sparse = "yes")
  booster <- parsnip::boost_tree("regression", trees = 5) |>
    parsnip::set_engine("xgboost", nthread = 1)
  fitted <- fit(workflows::workflow(recipe, booster), train)
  expect_true(sparsevctrs::has_sparse_elements(derived_columns(fitted, test)$X))
  raw <- pfi_importance(
    fitted,
    test,
    features_groups = c("f", "two"),
    n_permutations = 9,
    random_state = 1
  )
  expect_gt(raw$importance[2], 0)
  grouped <- score_derived(fitted, features_groups = one_hot_groups(fitted), n_permutations = 9)
  expect_equal(grouped$importance, raw$importance)
})
