# catboost, grf and partykit, on 2,000 x 20.

# `train` takes the training data, and gives a model.
tree_case <- function(train, predict, as = identity, trained = 5000, ...) {
  function() new_case(train(as(friedman(trained))), as(friedman(2000)), predict, ...)
}

catboost_case <- function(..., as = identity) {
  train <- function(data) {
    settings <- list(..., thread_count = 2, logging_level = "Silent", allow_writing_files = FALSE)
    catboost::catboost.train(catboost::catboost.load_pool(data$X, data$y), params = settings)
  }
  tree_case(train, function(model, X) predict(model, catboost::catboost.load_pool(X)), as)
}

with_factors <- function(data) {
  data$X[c(4, 5, 19, 20)] <- lapply(data$X[c(4, 5, 19, 20)], cut, 0:5 / 5)
  data
}

# Both forests are smaller than by default, or predicting alone would take many minutes.
grf_case <- function(...) {
  tree_case(
    function(data) grf::regression_forest(data$X, data$y, num.trees = 200, ...),
    function(model, X) predict(model, X)$predictions
  )
}

cases <- list(
  "catboost, 1,000 trees" = catboost_case(iterations = 1000),
  "catboost with four one-hot factors" = catboost_case(
    iterations = 1000,
    one_hot_max_size = 5,
    as = with_factors
  ),
  "grf, 200 trees" = grf_case(),
  "grf with empty leaves" = grf_case(honesty.prune.leaves = FALSE),
  "partykit `ctree`" = tree_case(function(data) partykit::ctree(y ~ ., joined(data)), by_predict()),
  "partykit `cforest`, 50 trees on 1,000 rows" = tree_case(
    function(data) partykit::cforest(y ~ ., joined(data), ntree = 50),
    by_predict(),
    trained = 1000
  )
)

report("More tree libraries, in ms", cases, function(make) compare(make())$cells)
