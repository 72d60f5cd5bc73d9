# `engine = "predict"` beside every peer.

cases <- list(
  "`X %*% b`, 2,000 x 20" = function() {
    product <- function(model, X) as.vector(X %*% model)
    new_case(runif(20), friedman(2000, as = identity), product, arguments = list(method = product))
  },
  "`lm`, mtcars" = function() {
    data <- list(X = mtcars[-1], y = mtcars$mpg)
    fitters$lm(data, data)
  },
  "`lm`, ames" = on_real("lm", "ames"),
  "ranger, ames" = on_real("ranger", "ames", rounds = 20),
  "`glm`, credit_data" = on_real("glm", "credit_data"),
  "ranger, credit_data" = on_real("ranger", "credit_data", rounds = 20),
  "`glm`, attrition" = on_real("glm", "attrition"),
  "ranger, attrition" = on_real("ranger", "attrition", rounds = 20),
  "`lm(y ~ .^2)`, 2,000 x 20" = on_friedman("interactions"),
  "`earth`, 2,000 x 20" = on_friedman("earth"),
  "`nnet`, 2,000 x 20" = on_friedman("nnet"),
  "`svm`, 2,000 x 20" = function() fitters$svm(friedman(100), friedman(2000))
)

report("Through predict(), in ms", cases, function(make) {
  case <- make()
  run <- run_pfi(case, engine = "predict")
  c(compare(case, run)$cells, "Peak MB" = round(peak_mb(run)))
})
