# Scores a random forest on held-out house prices.

library(pfi)

houses <- transform(modeldata::ames, Sale_Price = log10(Sale_Price))
set.seed(1)
training <- sample(nrow(houses), 2000)
forest <- ranger::ranger(Sale_Price ~ ., houses[training, ], num.trees = 200)

seconds <- system.time(result <- pfi_importance(forest, houses[-training, ]))[["elapsed"]]
print(result, n = 10)
cat(sprintf("\n%d features in %.2f seconds.\n", nrow(result), seconds))
