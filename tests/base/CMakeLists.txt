serene_tests(base base)
