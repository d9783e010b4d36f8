serene_tests(storage storage)
