# Writes the small model dumps that the core's tests damage.

set.seed(1)
data <- data.frame(
  a = replace(rnorm(200), 1:20, NA),
  b = runif(200),
  f = factor(sample(4, 200, TRUE))
)
y <- as.integer(data$b + (data$f %in% 2:3) + is.na(data$a) > 1.2)

booster <- xgboost::xgboost(data, factor(y), nrounds = 2, max_depth = 3)
writeBin(xgboost::xgb.save.raw(booster, "ubj"), "src/core/tests/dumps/xgboost.ubj")

dataset <- lightgbm::lgb.Dataset(data.matrix(data), label = y, categorical_feature = "f")
booster <- lightgbm::lgb.train(list(objective = "binary", num_leaves = 5, verbose = -1), dataset, 2)
text <- sub("(end of trees).*", "\\1", booster$save_model_to_string())
writeLines(text, "src/core/tests/dumps/lightgbm.txt")
