# Workflows whose steps mix or transform columns, and a yardstick metric, on 2,000 x 20.

with_step <- function(step, ...) {
  on_friedman("workflow", steps = function(recipe) step(usual_steps(recipe)), ...)
}

cases <- list(
  "xgboost after `step_normalize()`" = on_friedman("workflow"),
  "xgboost after `step_mutate()` of two features" = with_step(function(recipe) {
    recipes::step_mutate(recipe, product = .data$x1 * .data$x2)
  }),
  "xgboost after `step_interact()` of two" = with_step(function(recipe) {
    recipes::step_interact(recipe, ~ x1:x2)
  }),
  "`lm` after `step_pca()`" = with_step(
    function(recipe) recipes::step_pca(recipe, recipes::all_predictors(), num_comp = 10),
    spec = parsnip::linear_reg()
  ),
  "CFI, xgboost after `step_normalize()`" = function() {
    train <- friedman(5000)
    case <- fitters$workflow(train, friedman(2000))
    fitted <- fit(CFI(case$model), train$X, train$y)
    c(case, list(method = function(model, X, y, ...) importance(fitted, X, y), peers = character()))
  },
  "xgboost with `yardstick::pr_auc`" = function() {
    test <- as_binary(friedman(2000))
    case <- fitters$xgboost(as_binary(friedman(5000)), test, objective = "binary:logistic")
    case$labels <- factor(test$y)
    with_loss(case, yardstick::pr_auc, function(y, p) yardstick::pr_auc_vec(case$labels, 1 - p))
  }
)

report("Pipelines, in ms", cases, function(make) compare(make())$cells)
