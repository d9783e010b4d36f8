serene_tests(util config)
