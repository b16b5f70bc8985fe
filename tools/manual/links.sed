s#\[([^]]*)\]\((\.\./)?(examples|tests|bench|tools|scripts|include|LICENSE)[^)]*\)#\1#g
