serene_tests(messages messages)
