serene_tests(cluster actors)
